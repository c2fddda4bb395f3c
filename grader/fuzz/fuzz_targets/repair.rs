#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| grader::fuzzing::repair(input));
