//! The grader under another name, for one that lacks the feature `submit` to build and start.
//! Windows wouldn't let cargo replace the program that is running.

fn main() -> std::process::ExitCode {
    grader::main()
}
