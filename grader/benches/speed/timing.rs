//! Measures the wall-clock times of commands.

use std::process::Command;
use std::time::Instant;

/// Prepares a round, and returns the seconds that its command took.
pub type Contender<'a> = Box<dyn Fn() -> f64 + 'a>;

/// Returns the seconds that `command` takes. Any exit status but `status` makes the time
/// meaningless, so it panics.
pub fn time(command: &mut Command, status: i32) -> f64 {
    let start = Instant::now();
    let output = command.output().unwrap_or_else(|error| panic!("can't run {command:?}: {error}"));
    let seconds = start.elapsed().as_secs_f64();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{stdout}\n{stderr}");
    seconds
}

/// Returns each contender's median time. The contenders take turns, so that a machine that slows
/// down affects them all alike. An extra first round only warms up.
pub fn medians<const N: usize>(rounds: usize, contenders: [Contender; N]) -> [f64; N] {
    let rounds: Vec<[f64; N]> =
        (0..=rounds).map(|_| contenders.each_ref().map(|contender| contender())).collect();
    std::array::from_fn(|index| median(rounds[1..].iter().map(|round| round[index]).collect()))
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
