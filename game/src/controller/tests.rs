//! Tests the controller by sending it commands and time, with no window.

use std::thread;
use std::time::Instant;

use super::*;
use crate::model::tests::{board, side};
use crate::solver::Scoring;
use crate::solver::tests::table_cache;

/// Sliding the tiles 1, 4, 7 and 8 solves this board.
const EASY: &str = "0 2 3 1 5 6 4 7 8";
/// A search that doesn't estimate the remaining moves never finishes on this board.
const HARD: &str = "0 12 9 13 15 11 10 14 3 7 2 5 4 8 6 1";
const NO_SCORE: Solver = Solver::Optimal(Scoring::None);

fn playing(text: &str) -> Controller {
    let mut controller = Controller::new(table_cache(), None, None, 1);
    controller.handle(Command::Type(text.into()));
    controller
}

impl Controller {
    /// Lets other threads work, while no time passes in the game.
    fn wait_until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed().as_secs() < 120, "still {:?}", self.status());
            thread::sleep(Duration::from_millis(1));
            self.tick(Duration::ZERO);
        }
    }

    fn find_solution(&mut self, solver: Solver) {
        self.handle(Command::Solve { solver, shows_search: false });
        self.wait_until(|it| !it.controls().is_searching);
    }

    fn pass(&mut self, millis: u64) {
        self.tick(Duration::from_millis(millis));
    }

    fn press(&mut self, command: Command) {
        self.handle(command);
        self.pass(0);
    }

    #[track_caller]
    fn says(&self, tone: Tone, headline: &str) {
        let status = self.status();
        assert_eq!((status.tone, status.headline.as_str()), (tone, headline));
    }
}

#[test]
fn a_player_slides_undoes_and_wins() {
    let mut game = playing("1 2 3 4 5 6 0 7 8");
    game.handle(Command::Slide(4));
    assert_eq!(game.animation().unwrap().kind, AnimationKind::Slide(Slide { from: 3, to: 6 }));
    game.handle(Command::Undo);
    assert_eq!(game.moves(), 0);
    game.handle(Command::Push(Direction::Left));
    game.says(Tone::Plain, "Put the tiles in order");
    game.handle(Command::Slide(8));
    game.says(Tone::Good, "Solved in 2 moves");
    assert!(game.is_busy());
    game.pass(1000);
    assert!(!game.is_busy());
}

#[test]
fn an_illegal_move_is_marked_and_not_counted() {
    let mut game = playing(EASY);
    game.handle(Command::Slide(8));
    game.says(Tone::Bad, "That move is illegal");
    assert_eq!(
        (game.refused_tile(), game.animation().unwrap().kind),
        (Some(8), AnimationKind::Refusal)
    );
    assert_eq!((game.moves(), game.board()), (0, board(EASY)));
    game.handle(Command::Slide(1));
    assert_eq!((game.refused_tile(), game.status().tone), (None, Tone::Plain));
}

#[test]
fn a_new_game_ends_all_that_went_on_but_a_bad_board_ends_nothing() {
    let mut game = playing(HARD);
    game.handle(Command::Slide(12));
    game.handle(Command::Solve { solver: NO_SCORE, shows_search: false });
    game.handle(Command::Type("1 2 2 0".into()));
    assert_eq!(game.status().detail, "Tile 2 is repeated, and tile 3 is missing.");
    assert!(game.moves() == 1 && game.controls().is_searching);
    game.handle(Command::Scramble { side: side(6), moves: 30 });
    assert_eq!((game.moves(), game.board().side(), game.is_busy()), (0, side(6), false));
}

#[test]
fn an_unsolvable_board_is_explained_at_once() {
    for command in [Command::Solve { solver: Solver::Dfs, shows_search: true }, Command::Compare] {
        let mut game = playing("1 2 3 4 5 6 8 7 0");
        game.handle(command);
        game.says(Tone::Bad, "This board can't be solved");
        assert!(game.status().detail.contains("wrong order: 1.") && !game.is_busy());
    }
}

#[test]
fn a_solution_starts_from_the_players_moves_and_keeps_to_its_speed() {
    let mut game = playing(EASY);
    game.handle(Command::Slide(2));
    game.handle(Command::SetSpeed(2.0));
    game.find_solution(Solver::Optimal(Scoring::Patterns));
    game.says(Tone::Busy, "A shortest solution: 5 moves");
    game.pass(400);
    assert_eq!(game.moves(), 1);
    game.pass(200);
    assert_eq!((game.moves(), game.board()), (2, board(EASY)));
    game.handle(Command::SetSpeed(20.0));
    game.pass(100);
    assert_eq!(game.moves(), 4);
    game.pass(1000);
    game.says(Tone::Good, "Solved by the computer in 5 moves");
    game.pass(1000);
    assert!(game.board().is_solved() && !game.is_busy());
}

#[test]
fn a_solution_is_paused_stepped_resumed_and_skipped() {
    let mut game = playing(EASY);
    game.find_solution(Solver::Fast);
    game.handle(Command::PauseOrResume);
    game.pass(5000);
    assert!(game.moves() == 0 && !game.is_busy() && !game.controls().can_step_back);
    game.handle(Command::StepForward);
    game.press(Command::StepForward);
    assert_eq!(game.board(), board("1 2 3 4 5 6 0 7 8"));
    game.press(Command::StepBack);
    game.pass(5000);
    assert_eq!(game.board(), board("1 2 3 0 5 6 4 7 8"));
    game.press(Command::PauseOrResume);
    assert_eq!(game.moves(), 2);
    game.press(Command::Skip);
    assert!(game.board().is_solved() && !game.controls().can_step_forward);
    game.press(Command::Undo);
    assert!(game.moves() == 3 && game.controls().can_step_forward);
}

#[test]
fn a_move_of_the_players_takes_over_from_a_solution() {
    let mut game = playing(EASY);
    game.find_solution(Solver::Fast);
    game.handle(Command::Slide(2));
    game.pass(5000);
    assert!(game.moves() == 1 && !game.controls().can_stop);
}

#[test]
fn a_search_shows_progress_and_is_cancelled() {
    let mut game = playing(HARD);
    game.handle(Command::Solve { solver: NO_SCORE, shows_search: false });
    game.wait_until(|it| it.status().detail.contains(','));
    game.handle(Command::Slide(1));
    game.says(Tone::Bad, "That move is illegal");
    game.pass(4000);
    game.says(Tone::Busy, "Searching: Optimal, no score");
    game.handle(Command::Stop);
    game.says(Tone::Plain, "Cancelled");
    assert!(game.board() == board(HARD) && !game.is_busy());
    // The search's thread holds an `Arc` of the tables, so the count drops when that thread ends.
    game.wait_until(|it| Arc::strong_count(&it.tables) == 1);
}

#[test]
fn a_shown_search_is_stepped_like_a_solution_and_leaves_the_game_alone() {
    let mut game = playing(EASY);
    game.handle(Command::Solve { solver: Solver::Dfs, shows_search: true });
    let mut shown = vec![game.board()];
    for number in 1..=3 {
        game.handle(Command::StepForward);
        game.wait_until(|it| it.status().detail.contains(&format!(" {number} board")));
        shown.push(game.board());
    }
    assert_eq!(shown[1..3], [board("2 0 3 1 5 6 4 7 8"), board("2 3 0 1 5 6 4 7 8")]);
    game.press(Command::StepBack);
    assert_eq!(game.status().detail, "Depth 2  ·  2 boards visited");
    game.press(Command::Slide(6));
    game.says(Tone::Bad, "These are the search's boards");
    assert_eq!((game.board(), game.moves()), (shown[2], 0));
    game.press(Command::StepForward);
    assert_eq!(game.board(), shown[3]);
    game.handle(Command::Skip);
    game.wait_until(|it| !it.controls().is_searching);
    game.says(Tone::Busy, "A shortest solution: 4 moves");
    assert_eq!(game.board(), board(EASY));
}

#[test]
fn a_shown_search_runs_on_into_the_solution() {
    let mut game = playing(EASY);
    game.handle(Command::Solve { solver: Solver::Optimal(Scoring::Manhattan), shows_search: true });
    game.pass(1000);
    game.wait_until(|it| !it.controls().is_searching);
    game.pass(2000);
    assert!(game.board().is_solved());
}

#[test]
fn a_students_answer_stops_at_its_first_illegal_move() {
    let mut game = playing(EASY);
    let attempt = Attempt::judge(game.board(), Some(&[1, 4, 3, 7, 8]));
    game.activity = Activity::RunningStudent(Job::start(|_| Some(Ok(attempt))));
    game.wait_until(|it| !it.controls().is_searching);
    game.says(Tone::Busy, "Your solver's answer: 5 moves");
    game.pass(5000);
    game.says(Tone::Bad, "Stopped at an illegal move");
    assert_eq!(game.status().detail, "Move 3 of 5 is illegal. Tile 3 is not next to the gap.");
    assert_eq!((game.moves(), game.refused_tile()), (2, Some(3)));
}

#[test]
fn a_comparison_has_a_result_for_each_method() {
    let mut game = playing("4 1 3 7 2 6 5 8 0");
    game.handle(Command::Solve { solver: NO_SCORE, shows_search: true });
    game.handle(Command::Compare);
    assert!(!game.controls().is_searching);
    game.wait_until(|it| !it.is_busy());
    let mut visited = Vec::new();
    for (solver, row) in game.comparison().unwrap().rows() {
        let Row::Done(result) = row else { panic!("{solver:?}") };
        assert_eq!(result.solution.as_ref().unwrap().len(), 8);
        visited.push(result.visited);
    }
    let [_, _, _, manhattan, blind, _] = visited[..] else { panic!("{visited:?}") };
    assert!(manhattan * 5 < blind);
}

#[test]
fn a_file_that_is_no_picture_leaves_the_tiles_as_they_were() {
    let (mut game, folder) = (playing(EASY), tempfile::tempdir().unwrap());
    let path = folder.path().join("a.png");
    let mut open = |content: &dyn Fn()| {
        content();
        let path = path.clone();
        game.handle(Command::OpenPicture(Box::new(|| Some(path))));
        game.wait_until(|it| !it.is_busy());
        (game.status().tone, game.picture().map(|picture| picture.pixels_across()))
    };
    assert_eq!(open(&|| image::RgbImage::new(9, 7).save(&path).unwrap()), (Tone::Plain, Some(7)));
    assert_eq!(open(&|| std::fs::write(&path, "text").unwrap()), (Tone::Bad, Some(7)));
}

#[test]
fn no_order_of_commands_parts_the_board_from_its_moves() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..40 {
        let mut game = playing(EASY);
        for _ in 0..200 {
            game.handle(match random.u8(..12) {
                0 => Command::Solve { solver: Solver::Dfs, shows_search: random.bool() },
                1 => Command::Push(Direction::ALL[random.usize(..4)]),
                2 => Command::Undo,
                3 => Command::PauseOrResume,
                4 | 5 => Command::StepBack,
                6 | 7 => Command::StepForward,
                8 => Command::Skip,
                9 => Command::Stop,
                _ => Command::SetSpeed(random.f32() * 120.0),
            });
            game.wait_until(|it| it.is_showing_search() || !it.controls().is_searching);
            game.pass(random.u64(..100));
        }
        game.handle(Command::Stop);
        (0..game.moves()).for_each(|_| game.handle(Command::Undo));
        assert_eq!(game.board(), board(EASY));
    }
}
