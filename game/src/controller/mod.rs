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
use self::search::{Playback, SearchResult};
pub use self::status::{Bar, Status, Tone};
use crate::model::{BadBoard, Board, Direction, Game, IllegalMove, Side, Slide, Tile};
use crate::picture::Picture;
use crate::solver::{Attempt, Solution, Solver, StopReason, StudentSolver, TableCache, Verdict};

pub const MOVES_PER_SECOND: RangeInclusive<f32> = 1.0..=100.0;
/// At any speed, a search is played back this many times faster than a solution.
pub const BOARDS_PER_MOVE: f32 = 25.0;
pub const DEFAULT_SCRAMBLE_MOVES: u16 = 40;
const SLIDE_SECONDS: f32 = 0.14;
const REFUSAL_SECONDS: f32 = 0.5;
/// A notice hides the progress of a search for at most this long.
const MAX_NOTICE_TIME: Duration = Duration::from_secs(3);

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
        shows_search: bool,
    },
    RunStudentSolver,
    PauseOrResume,
    StepForward,
    StepBack,
    /// Jumps to the end of the search or of the solution.
    Skip,
    /// Ends the search or the solution where it is.
    Stop,
    SetSpeed(f32),
    Compare,
    CloseComparison,
    ShowPicture(bool),
    /// Opens the picture whose path the given function returns. That function may wait for the user
    /// to choose a file, and returns `None` if they choose none.
    OpenPicture(Box<dyn FnOnce() -> Option<PathBuf> + Send>),
}

enum Activity {
    Playing,
    Searching { solver: Solver, job: Job<SearchResult>, playback: Option<Playback> },
    RunningStudent(Job<Option<Result<Attempt, Failure>>>),
    Replaying(Replay),
}

struct Replay {
    moves: Solution,
    moves_made: usize,
    source: SolutionSource,
}

enum SolutionSource {
    Search { solver: Solver, visited: u64, time: Option<Duration> },
    Student(Verdict),
}

/// A message that replaces the usual status until the next command.
enum Notice {
    Illegal(IllegalMove),
    MoveDuringPlayback,
    BadBoard(BadBoard),
    Stopped(StopReason),
    StudentSolverFailed(Failure),
    NoPicture(String),
    NoPictureChosen,
}

/// A short animation on the board. Its `fraction` rises from 0 to 1 as it plays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Animation {
    pub kind: AnimationKind,
    pub fraction: f32,
    seconds: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnimationKind {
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
    animation: Option<Animation>,
    comparison: Option<Comparison>,
    picture: Arc<Picture>,
    shows_picture: bool,
    picture_job: Option<Job<Result<Picture, Notice>>>,
    tables: Arc<TableCache>,
    student: Option<StudentSolver>,
    random: fastrand::Rng,
}

impl Controller {
    pub fn new(
        tables: TableCache,
        student: Option<StudentSolver>,
        picture: Option<Picture>,
        seed: u64,
    ) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let board = Board::scrambled(Side::CLASSIC, DEFAULT_SCRAMBLE_MOVES, random.u64(..));
        Self {
            game: Game::new(board),
            activity: Activity::Playing,
            pace: Pace::default(),
            speed: 4.0,
            notice: None,
            notice_age: Duration::ZERO,
            animation: None,
            comparison: None,
            shows_picture: picture.is_some(),
            picture: Arc::new(picture.unwrap_or_else(Picture::built_in)),
            picture_job: None,
            tables: Arc::new(tables),
            student,
            random,
        }
    }

    /// Returns the board to draw, which is the game's board unless a search is being shown.
    pub fn board(&self) -> Board {
        self.playback().map_or(self.game.board(), |playback| playback.shown().board)
    }

    pub fn is_showing_search(&self) -> bool {
        self.playback().is_some()
    }

    pub fn moves(&self) -> usize {
        self.game.moves()
    }

    pub fn animation(&self) -> Option<Animation> {
        self.animation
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

    pub fn student(&self) -> Option<&StudentSolver> {
        self.student.as_ref()
    }

    /// Returns whether anything will change without a further command.
    pub fn is_busy(&self) -> bool {
        let is_active = match &self.activity {
            Activity::Playing => false,
            Activity::Searching { playback: Some(_), .. } | Activity::Replaying(_) => {
                self.pace.is_moving()
            }
            Activity::Searching { .. } | Activity::RunningStudent(_) => true,
        };
        let is_comparing = self.comparison.as_ref().is_some_and(Comparison::is_running);
        is_active || is_comparing || self.animation.is_some() || self.picture_job.is_some()
    }

    fn playback(&self) -> Option<&Playback> {
        let Activity::Searching { playback, .. } = &self.activity else { return None };
        playback.as_ref()
    }

    pub fn handle(&mut self, command: Command) {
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
            Command::Solve { solver, shows_search } => self.solve(solver, shows_search),
            Command::RunStudentSolver => self.run_student_solver(),
            Command::PauseOrResume if self.pace.is_paused() => self.pace.resume(),
            Command::PauseOrResume => self.pace.pause(),
            Command::StepForward => self.pace.step(),
            Command::StepBack => self.step_back(),
            Command::Skip => self.skip(),
            Command::Stop => self.stop(),
            Command::SetSpeed(speed) => {
                self.speed = speed.clamp(*MOVES_PER_SECOND.start(), *MOVES_PER_SECOND.end())
            }
            Command::Compare => self.compare(),
            Command::CloseComparison => self.comparison = None,
            Command::ShowPicture(is_shown) => self.shows_picture = is_shown,
            Command::OpenPicture(source) => {
                self.picture_job = Some(Job::start(|_| {
                    Picture::open(&source().ok_or(Notice::NoPictureChosen)?)
                        .map_err(Notice::NoPicture)
                }));
            }
        }
    }

    pub fn begin(&mut self, board: Board) {
        (self.game, self.activity) = (Game::new(board), Activity::Playing);
        (self.animation, self.comparison) = (None, None);
    }

    /// Makes the player's move. A legal move ends any search or replay that is under way.
    fn play(&mut self, make: impl FnOnce(&mut Game) -> Result<Slide, IllegalMove>) {
        // The move is refused, because the window shows a board of the search and not the game's.
        if self.is_showing_search() {
            self.notice = Some(Notice::MoveDuringPlayback);
            return self.animate(AnimationKind::Refusal, REFUSAL_SECONDS);
        }
        match make(&mut self.game) {
            Ok(slide) => {
                self.activity = Activity::Playing;
                self.animate(AnimationKind::Slide(slide), SLIDE_SECONDS);
            }
            Err(illegal) => {
                self.pace.pause();
                self.notice = Some(Notice::Illegal(illegal));
                self.animate(AnimationKind::Refusal, REFUSAL_SECONDS);
            }
        }
    }

    fn undo(&mut self) {
        if self.controls().can_step_back {
            return self.step_back();
        }
        if let Some(slide) = self.game.undo() {
            self.activity = Activity::Playing;
            self.animate(AnimationKind::Slide(slide), SLIDE_SECONDS);
        }
    }

    fn solve(&mut self, solver: Solver, shows_search: bool) {
        let board = self.game.board();
        self.activity = Activity::Playing;
        self.notice = solver.check_board(&board).err().map(Notice::Stopped);
        if self.notice.is_none() && !board.is_solved() {
            let (playback, viewer) = shows_search.then(|| Playback::new(board)).unzip();
            let job = search::start(solver, board, &self.tables, viewer, Duration::MAX);
            (self.activity, self.pace) =
                (Activity::Searching { solver, job, playback }, Pace::default());
            self.animation = None;
        }
    }

    fn run_student_solver(&mut self) {
        if let Some(student) = self.student.clone() {
            let board = self.game.board();
            self.activity = Activity::RunningStudent(Job::start(move |progress| {
                student.solve_after_earlier_runs(&board, progress)
            }));
        }
    }

    fn compare(&mut self) {
        // Any running search is ended, because it would slow the searches that are timed.
        self.activity = Activity::Playing;
        let board = self.game.board();
        match board.why_unsolvable() {
            Some(parity) => self.notice = Some(Notice::Stopped(StopReason::Unsolvable(parity))),
            None => self.comparison = Some(Comparison::start(board, &self.tables)),
        }
    }

    fn step_back(&mut self) {
        self.pace.pause();
        match &mut self.activity {
            Activity::Searching { playback: Some(playback), .. } => playback.back(),
            Activity::Replaying(replay) if replay.moves_made > 0 => {
                replay.moves_made -= 1;
                self.animation = self
                    .game
                    .undo()
                    .map(|slide| Animation::new(AnimationKind::Slide(slide), SLIDE_SECONDS));
            }
            _ => {}
        }
    }

    fn skip(&mut self) {
        match &mut self.activity {
            Activity::Searching { playback, .. } => {
                (*playback, self.pace) = (None, Pace::default())
            }
            _ => self.pace.skip_to_end(),
        }
    }

    fn stop(&mut self) {
        if let Activity::Searching { .. } | Activity::RunningStudent(_) = self.activity {
            self.notice = Some(Notice::Stopped(StopReason::Cancelled));
        }
        self.activity = Activity::Playing;
    }

    fn animate(&mut self, kind: AnimationKind, seconds: f32) {
        self.animation = Some(Animation::new(kind, seconds));
    }

    pub fn tick(&mut self, elapsed: Duration) {
        let seconds = elapsed.as_secs_f32();
        self.animation = self.animation.and_then(|animation| animation.advanced_by(seconds));
        self.notice_age += elapsed;
        if self.controls().is_searching && self.notice_age > MAX_NOTICE_TIME {
            self.notice = None;
        }
        if let Some(comparison) = &mut self.comparison {
            comparison.tick();
        }
        if let Some(opened) = self.picture_job.as_mut().and_then(Job::take_result) {
            self.picture_job = None;
            match opened {
                Ok(picture) => (self.picture, self.shows_picture) = (Arc::new(picture), true),
                Err(notice) => (self.notice, self.notice_age) = (Some(notice), Duration::ZERO),
            }
        }
        self.advance_search(seconds);
        self.poll_student();
        self.advance_replay(seconds);
    }

    fn advance_search(&mut self, seconds: f32) {
        let Activity::Searching { solver, job, playback } = &mut self.activity else { return };
        self.pace.advance(seconds * self.speed * BOARDS_PER_MOVE);
        while let Some(running) = playback {
            if !self.pace.is_due() {
                return;
            }
            match running.forward() {
                Ok(()) => self.pace.record_step(),
                Err(TryRecvError::Disconnected) => *playback = None,
                Err(TryRecvError::Empty) => return,
            }
        }
        let Some(SearchResult { solution, visited, time }) = job.take_result() else { return };
        match solution {
            Ok(moves) => {
                let source = SolutionSource::Search { solver: *solver, visited, time };
                // A user who stepped through the search will want to step through its solution too.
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

    fn poll_student(&mut self) {
        let Activity::RunningStudent(job) = &mut self.activity else { return };
        match job.take_result().flatten() {
            Some(Ok(attempt)) => {
                self.replay(attempt.moves, SolutionSource::Student(attempt.verdict))
            }
            Some(Err(why)) => {
                (self.activity, self.notice) =
                    (Activity::Playing, Some(Notice::StudentSolverFailed(why)))
            }
            None => {}
        }
    }

    fn replay(&mut self, moves: Solution, source: SolutionSource) {
        self.activity = Activity::Replaying(Replay { moves, moves_made: 0, source });
        (self.pace, self.notice) = (Pace::default(), None);
    }

    fn advance_replay(&mut self, seconds: f32) {
        let Activity::Replaying(replay) = &mut self.activity else { return };
        self.pace.advance(seconds * self.speed);
        let slide_time = if self.pace.is_paused() { SLIDE_SECONDS } else { 0.8 / self.speed };
        while self.pace.is_due() {
            let Some(&tile) = replay.moves.get(replay.moves_made) else {
                if let SolutionSource::Student(Verdict::Illegal { .. }) = replay.source {
                    self.animation = Some(Animation::new(AnimationKind::Refusal, REFUSAL_SECONDS));
                }
                return self.pace.pause();
            };
            let slide = self.game.slide(tile.into()).expect("a replay has only legal moves");
            self.animation = Some(Animation::new(AnimationKind::Slide(slide), slide_time));
            replay.moves_made += 1;
            self.pace.record_step();
        }
    }
}

impl Animation {
    fn new(kind: AnimationKind, seconds: f32) -> Self {
        Self { kind, fraction: 0.0, seconds }
    }

    fn advanced_by(self, seconds: f32) -> Option<Self> {
        let fraction = self.fraction + seconds / self.seconds;
        (fraction < 1.0).then_some(Self { fraction, ..self })
    }
}
