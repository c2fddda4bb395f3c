//! Tests the real `game` binary. Only `window` needs a display, and it starts its own.

mod solve;
mod student;
mod tables;
#[cfg(target_os = "linux")]
mod window;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// A temporary folder for one test, which also holds that test's cache.
struct TestDir(TempDir);

#[derive(Debug)]
struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

impl TestDir {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        fs::write(self.path(name), content).unwrap();
        self.path(name).display().to_string()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_game"));
        command.args(arguments).current_dir(repository()).env("GRADER_CACHE", self.path("cache"));
        for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"] {
            command.env_remove(name);
        }
        command
    }

    fn run(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
        let input = File::open(self.write("input", input)).unwrap();
        let output = self.command(arguments).stdin(input).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Outcome { status: output.status.code().unwrap(), stdout, stderr }
    }
}

impl Outcome {
    #[track_caller]
    fn solved(self) -> String {
        assert_eq!((self.status, self.stderr.as_str()), (0, ""));
        self.stdout
    }

    #[track_caller]
    fn ended(self, status: i32, reason: &str) -> String {
        assert!(self.status == status && self.stderr.contains(reason), "{self:?}");
        self.stdout
    }
}

/// Checks that a `line` of `game solve` solves `board`, and returns its number of moves. It uses
/// none of the game's code.
#[track_caller]
fn replay(board: &str, line: &str, gap_is_first: bool) -> usize {
    let numbers =
        |text: &str| Vec::from_iter(text.split(' ').map(|it| it.parse::<usize>().unwrap()));
    let (mut tiles, line) = (numbers(board), numbers(line));
    let side = tiles.len().isqrt();
    for &tile in &line[1..] {
        let [from, to] = [tile, 0].map(|tile| tiles.iter().position(|&it| it == tile).unwrap());
        assert_eq!((from / side).abs_diff(to / side) + (from % side).abs_diff(to % side), 1);
        tiles.swap(from, to);
    }
    tiles.rotate_right(usize::from(!gap_is_first));
    assert!(tiles.is_sorted() && line[0] == line.len() - 1, "{board}: {line:?}");
    line[0]
}
