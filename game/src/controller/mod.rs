//! Turns commands and the passing of time into changes of the game. It draws nothing,
//! reads no clock and never waits, so its tests need no window.

mod comparison;
mod job;
mod pace;
mod search;
mod status;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::TryRecvError;
use std::time::Duration;

use grader::Failure;

pub use self::comparison::{Comparison, Row};
use self::job::Job;
use self::pace::Pace;
use self::search::{Film, Finding};
pub use self::status::{Bar, Status, Tone};
use crate::model::{BadBoard, Board, Direction, Game, IllegalMove, Side, Slide, Tile};
use crate::picture::Picture;
use crate::solver::{Attempt, Shelf, Solution, Solver, Stop, Student, Verdict};

/// In moves a second.
pub const SPEEDS: RangeInclusive<f32> = 1.0..=100.0;
/// A search shows so many boards in the time of one move.
pub const BOARDS_PER_MOVE: f32 = 25.0;
pub const FIRST_SCRAMBLE: u16 = 40;
/// In seconds.
const SLIDE_TIME: f32 = 0.14;
const REFUSAL_TIME: f32 = 0.5;
/// How long a notice may hide the progress of a search.
const NOTICE_TIME: Duration = Duration::from_secs(3);

pub enum Command {
    Scramble {
        side: Side,
        moves: u16,
    },
    Shuffle(Side),
    Type(String),
    Slide(Tile),
    Push(Direction),
    Undo,
    Solve {
        solver: Solver,
        is_filmed: bool,
    },
    AskStudent,
    PauseOrResume,
    StepForward,
    StepBack,
    /// To the end of the search, or of the solution.
    Skip,
    /// Ends the search or the solution where it is.
    Stop,
    SetSpeed(f32),
    Compare,
    CloseComparison,
    ShowPicture(bool),
    /// The source may wait for the user to choose, and gives `None` if they don't.
    OpenPicture(Box<dyn FnOnce() -> Option<PathBuf> + Send>),
}

enum Activity {
    Playing,
    Searching { solver: Solver, job: Job<Finding>, film: Option<Film> },
    Asking(Job<Option<Result<Attempt, Failure>>>),
    Replaying(Replay),
}

struct Replay {
    moves: Solution,
    made: usize,
    source: Source,
}

enum Source {
    Search { solver: Solver, visited: u64, time: Option<Duration> },
    Student(Verdict),
}

/// What there is to say, until the next command.
enum Notice {
    Illegal(IllegalMove),
    NotTheGame,
    BadBoard(BadBoard),
    Stopped(Stop),
    CantAsk(Failure),
    NoPicture(String),
    NoPictureChosen,
}

/// Something on the board that takes a moment. Its `share` goes from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Motion {
    pub kind: MotionKind,
    pub share: f32,
    seconds: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MotionKind {
    Slide(Slide),
    Refusal,
}

pub struct Controller {
    game: Game,
    activity: Activity,
    pace: Pace,
    speed: f32,
    notice: Option<Notice>,
    notice_age: Duration,
    motion: Option<Motion>,
    comparison: Option<Comparison>,
    picture: Arc<Picture>,
    shows_picture: bool,
    opening: Option<Job<Result<Picture, Notice>>>,
    shelf: Arc<Shelf>,
    student: Option<Student>,
    random: fastrand::Rng,
}

impl Controller {
    pub fn new(
        shelf: Shelf,
        student: Option<Student>,
        picture: Option<Picture>,
        seed: u64,
    ) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self {
            game: Game::new(Board::scrambled(Side::CLASSIC, FIRST_SCRAMBLE, random.u64(..))),
            activity: Activity::Playing,
            pace: Pace::default(),
            speed: 4.0,
            notice: None,
            notice_age: Duration::ZERO,
            motion: None,
            comparison: None,
            shows_picture: picture.is_some(),
            picture: Arc::new(picture.unwrap_or_else(Picture::built_in)),
            opening: None,
            shelf: Arc::new(shelf),
            student,
            random,
        }
    }

    /// The board to draw: the game's, unless a search is being shown.
    pub fn board(&self) -> Board {
        self.film().map_or(self.game.board(), |film| film.shown().board)
    }

    pub fn is_filming(&self) -> bool {
        self.film().is_some()
    }

    pub fn moves(&self) -> usize {
        self.game.moves()
    }

    pub fn motion(&self) -> Option<Motion> {
        self.motion
    }

    pub fn speed(&self) -> f32 {
        self.speed
    }

    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparison.as_ref()
    }

    pub fn picture(&self) -> Option<&Arc<Picture>> {
        self.shows_picture.then_some(&self.picture)
    }

    pub fn student(&self) -> Option<&Student> {
        self.student.as_ref()
    }

    /// Whether anything will change without a command.
    pub fn is_busy(&self) -> bool {
        let is_active = match &self.activity {
            Activity::Playing => false,
            Activity::Searching { film: Some(_), .. } | Activity::Replaying(_) => {
                self.pace.is_moving()
            }
            Activity::Searching { .. } | Activity::Asking(_) => true,
        };
        let is_comparing = self.comparison.as_ref().is_some_and(Comparison::is_running);
        is_active || is_comparing || self.motion.is_some() || self.opening.is_some()
    }

    fn film(&self) -> Option<&Film> {
        if let Activity::Searching { film, .. } = &self.activity { film.as_ref() } else { None }
    }

    pub fn obey(&mut self, command: Command) {
        (self.notice, self.notice_age) = (None, Duration::ZERO);
        match command {
            Command::Scramble { side, moves } => {
                let seed = self.random.u64(..);
                self.begin(Board::scrambled(side, moves, seed));
            }
            Command::Shuffle(side) => {
                let seed = self.random.u64(..);
                self.begin(Board::shuffled(side, seed));
            }
            Command::Type(text) => match text.parse() {
                Ok(board) => self.begin(board),
                Err(why) => self.notice = Some(Notice::BadBoard(why)),
            },
            Command::Slide(tile) => self.play(|game| game.slide(tile.into())),
            Command::Push(direction) => self.play(|game| game.push(direction)),
            Command::Undo => self.undo(),
            Command::Solve { solver, is_filmed } => self.solve(solver, is_filmed),
            Command::AskStudent => self.ask_student(),
            Command::PauseOrResume if self.pace.is_paused() => self.pace.resume(),
            Command::PauseOrResume => self.pace.pause(),
            Command::StepForward => self.pace.step(),
            Command::StepBack => self.step_back(),
            Command::Skip => self.skip(),
            Command::Stop => self.stop(),
            Command::SetSpeed(speed) => self.speed = speed.clamp(*SPEEDS.start(), *SPEEDS.end()),
            Command::Compare => self.compare(),
            Command::CloseComparison => self.comparison = None,
            Command::ShowPicture(is_so) => self.shows_picture = is_so,
            Command::OpenPicture(source) => {
                self.opening = Some(Job::start(|_| {
                    Picture::open(&source().ok_or(Notice::NoPictureChosen)?)
                        .map_err(Notice::NoPicture)
                }));
            }
        }
    }

    pub fn begin(&mut self, board: Board) {
        (self.game, self.activity) = (Game::new(board), Activity::Playing);
        (self.motion, self.comparison) = (None, None);
    }

    /// A legal move takes over from a search or a solution.
    fn play(&mut self, make: impl FnOnce(&mut Game) -> Result<Slide, IllegalMove>) {
        // The tiles that the player sees are not the game's.
        if self.is_filming() {
            self.notice = Some(Notice::NotTheGame);
            return self.animate(MotionKind::Refusal, REFUSAL_TIME);
        }
        match make(&mut self.game) {
            Ok(slide) => {
                self.activity = Activity::Playing;
                self.animate(MotionKind::Slide(slide), SLIDE_TIME);
            }
            Err(illegal) => {
                self.pace.pause();
                self.notice = Some(Notice::Illegal(illegal));
                self.animate(MotionKind::Refusal, REFUSAL_TIME);
            }
        }
    }

    fn undo(&mut self) {
        if self.controls().can_step_back {
            return self.step_back();
        }
        if let Some(slide) = self.game.undo() {
            self.activity = Activity::Playing;
            self.animate(MotionKind::Slide(slide), SLIDE_TIME);
        }
    }

    fn solve(&mut self, solver: Solver, is_filmed: bool) {
        let board = self.game.board();
        self.activity = Activity::Playing;
        self.notice = solver.admit(&board).err().map(Notice::Stopped);
        if self.notice.is_none() && !board.is_solved() {
            let (film, audience) = is_filmed.then(|| Film::new(board)).unzip();
            let job = search::start(solver, board, &self.shelf, audience, Duration::MAX);
            (self.activity, self.pace) =
                (Activity::Searching { solver, job, film }, Pace::default());
            self.motion = None;
        }
    }

    fn ask_student(&mut self) {
        if let Some(student) = self.student.clone() {
            let board = self.game.board();
            self.activity = Activity::Asking(Job::start(move |progress| {
                student.solve_in_turn(&board, progress)
            }));
        }
    }

    fn compare(&mut self) {
        // Another search would slow those that are timed.
        self.activity = Activity::Playing;
        let board = self.game.board();
        match board.obstacle() {
            Some(obstacle) => self.notice = Some(Notice::Stopped(Stop::Unsolvable(obstacle))),
            None => self.comparison = Some(Comparison::start(board, &self.shelf)),
        }
    }

    fn step_back(&mut self) {
        self.pace.pause();
        match &mut self.activity {
            Activity::Searching { film: Some(film), .. } => film.back(),
            Activity::Replaying(replay) if replay.made > 0 => {
                replay.made -= 1;
                self.motion =
                    self.game.undo().map(|slide| Motion::new(MotionKind::Slide(slide), SLIDE_TIME));
            }
            _ => {}
        }
    }

    fn skip(&mut self) {
        match &mut self.activity {
            Activity::Searching { film, .. } => (*film, self.pace) = (None, Pace::default()),
            _ => self.pace.hurry(),
        }
    }

    fn stop(&mut self) {
        if let Activity::Searching { .. } | Activity::Asking(_) = self.activity {
            self.notice = Some(Notice::Stopped(Stop::Cancelled));
        }
        self.activity = Activity::Playing;
    }

    fn animate(&mut self, kind: MotionKind, seconds: f32) {
        self.motion = Some(Motion::new(kind, seconds));
    }

    pub fn tick(&mut self, elapsed: Duration) {
        let seconds = elapsed.as_secs_f32();
        self.motion = self.motion.and_then(|motion| motion.later(seconds));
        self.notice_age += elapsed;
        if self.controls().is_searching && self.notice_age > NOTICE_TIME {
            self.notice = None;
        }
        if let Some(comparison) = &mut self.comparison {
            comparison.tick();
        }
        if let Some(opened) = self.opening.as_mut().and_then(Job::outcome) {
            self.opening = None;
            match opened {
                Ok(picture) => (self.picture, self.shows_picture) = (Arc::new(picture), true),
                Err(notice) => (self.notice, self.notice_age) = (Some(notice), Duration::ZERO),
            }
        }
        self.follow_search(seconds);
        self.follow_student();
        self.follow_replay(seconds);
    }

    fn follow_search(&mut self, seconds: f32) {
        let Activity::Searching { solver, job, film } = &mut self.activity else { return };
        self.pace.advance(seconds * self.speed * BOARDS_PER_MOVE);
        while let Some(running) = film {
            if !self.pace.is_due() {
                return;
            }
            match running.forward() {
                Ok(()) => self.pace.stepped(),
                Err(TryRecvError::Disconnected) => *film = None,
                Err(TryRecvError::Empty) => return,
            }
        }
        let Some(Finding { solution, visited, time }) = job.outcome() else { return };
        match solution {
            Ok(moves) => {
                let source = Source::Search { solver: *solver, visited, time };
                // Who stepped through the search will want to step through its solution.
                let was_stepped = self.pace.is_paused() && time.is_none();
                self.replay(moves, source);
                if was_stepped {
                    self.pace.pause();
                }
            }
            Err(stop) => {
                (self.activity, self.notice) = (Activity::Playing, Some(Notice::Stopped(stop)))
            }
        }
    }

    fn follow_student(&mut self) {
        let Activity::Asking(job) = &mut self.activity else { return };
        match job.outcome().flatten() {
            Some(Ok(attempt)) => self.replay(attempt.moves, Source::Student(attempt.verdict)),
            Some(Err(why)) => {
                (self.activity, self.notice) = (Activity::Playing, Some(Notice::CantAsk(why)))
            }
            None => {}
        }
    }

    fn replay(&mut self, moves: Solution, source: Source) {
        self.activity = Activity::Replaying(Replay { moves, made: 0, source });
        (self.pace, self.notice) = (Pace::default(), None);
    }

    fn follow_replay(&mut self, seconds: f32) {
        let Activity::Replaying(replay) = &mut self.activity else { return };
        self.pace.advance(seconds * self.speed);
        let slide_time = if self.pace.is_paused() { SLIDE_TIME } else { 0.8 / self.speed };
        while self.pace.is_due() {
            let Some(&tile) = replay.moves.get(replay.made) else {
                if let Source::Student(Verdict::Illegal { .. }) = replay.source {
                    self.motion = Some(Motion::new(MotionKind::Refusal, REFUSAL_TIME));
                }
                return self.pace.pause();
            };
            let slide = self.game.slide(tile.into()).expect("a replay has only legal moves");
            self.motion = Some(Motion::new(MotionKind::Slide(slide), slide_time));
            replay.made += 1;
            self.pace.stepped();
        }
    }
}

impl Motion {
    fn new(kind: MotionKind, seconds: f32) -> Self {
        Self { kind, share: 0.0, seconds }
    }

    fn later(self, seconds: f32) -> Option<Self> {
        let share = self.share + seconds / self.seconds;
        (share < 1.0).then_some(Self { share, ..self })
    }
}
