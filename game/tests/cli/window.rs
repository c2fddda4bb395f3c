//! Plays in the real window, on an X server of the test's own.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crate::TestDir;

/// The game uses these colours for a solved board, a refused tile, and a tile that isn't home.
const GREEN: [u8; 3] = [112, 214, 160];
const RED: [u8; 3] = [255, 122, 116];
const PLAIN: [u8; 3] = [243, 232, 212];

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

struct Screen {
    display: String,
    dir: TestDir,
    _server: Running,
}

impl Screen {
    fn new() -> Self {
        let (dir, mut command) = (TestDir::new(), Command::new("Xvfb"));
        command.args("-displayfd 1 -nolisten tcp -screen 0 980x740x24 -fbdir".split(' '));
        let mut server = Running(command.arg(dir.path("")).stdout(Stdio::piped()).spawn().unwrap());
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { display: format!(":{number}"), dir, _server: server }
    }

    fn input(&self, words: &str) {
        let mut command = Command::new("xdotool");
        command.args(words.split(' ')).env("DISPLAY", &self.display);
        assert!(command.status().unwrap().success());
    }

    /// Waits until about a tile's area of the screen has the given colour. The X server's screen
    /// file ends with the pixels.
    #[track_caller]
    fn wait_for(&self, [red, green, blue]: [u8; 3]) {
        let start = Instant::now();
        while start.elapsed().as_secs() < 60 {
            let frame = std::fs::read(self.dir.path("Xvfb_screen0")).unwrap();
            let matching = frame.rchunks_exact(4).filter(|pixel| pixel[..3] == [blue, green, red]);
            if matching.count() > 6000 {
                return;
            }
            thread::sleep(Duration::from_millis(50));
        }
        panic!("no tile became {:?}", [red, green, blue]);
    }
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_game_is_played_by_mouse_and_keys_and_solved() {
    let screen = Screen::new();
    let mut command = screen.dir.command(&["--board", "1 2 3 4 5 6 0 7 8"]);
    let _game = Running(command.env("DISPLAY", &screen.display).spawn().unwrap());
    screen.wait_for(PLAIN);
    screen.input("search --name 15-puzzle windowfocus --sync mousemove 330 140 click 1");
    screen.wait_for(RED);
    screen.input("mousemove 330 460 click 1 sleep 0.5 key Left");
    screen.wait_for(GREEN);
    screen.input("key n");
    screen.wait_for(PLAIN);
    screen.input("key s");
    screen.wait_for(GREEN);
}
