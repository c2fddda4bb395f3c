//! Decides what the status message says, and which playback controls are enabled.

use super::search::Playback;
use super::{Activity, Controller, Notice, Replay, SolutionSource};
use crate::model::{IllegalMove, Tile};
use crate::solver::{Progress, Solver, StopReason, Verdict, Visit};
use crate::words::{self, count, number};

#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub tone: Tone,
    pub headline: String,
    pub detail: String,
    /// This is set if the detail may hold compiler output, whose columns must line up.
    pub is_code: bool,
    pub bar: Option<Bar>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Busy,
    Good,
    Bad,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bar {
    Fraction(f32),
    Indeterminate,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    pub can_step_back: bool,
    /// Pausing, resuming and skipping are enabled whenever stepping forward is.
    pub can_step_forward: bool,
    pub is_paused: bool,
    pub is_searching: bool,
    pub can_stop: bool,
}

impl Status {
    fn new(tone: Tone, headline: impl Into<String>, detail: impl ToString) -> Self {
        let (headline, detail) = (headline.into(), detail.to_string());
        Self { tone, headline, detail, is_code: false, bar: None }
    }

    fn with(self, bar: Bar) -> Self {
        Self { bar: Some(bar), ..self }
    }
}

impl Controller {
    pub fn status(&self) -> Status {
        if let Some(notice) = &self.notice {
            return notice.status();
        }
        match &self.activity {
            Activity::Searching { solver, job, playback } => {
                searching(*solver, job.progress(), playback.as_ref().map(Playback::shown))
            }
            Activity::RunningStudent(_) => {
                let detail =
                    "The grader compiles it, and calls `solve` within the assignment's limits.";
                Status::new(Tone::Busy, "Running your solver", detail).with(Bar::Indeterminate)
            }
            Activity::Replaying(replay) => replay.status(),
            Activity::Playing if self.game.board().is_solved() => {
                let headline = match self.game.moves() {
                    0 => "Solved".into(),
                    moves => format!("Solved in {}", count(moves, "move")),
                };
                Status::new(Tone::Good, headline, "Every tile is home. Scramble for another game.")
            }
            Activity::Playing => {
                let detail = "Click a tile next to the gap, or use the arrow keys. Gold marks a tile that is home.";
                Status::new(Tone::Plain, "Put the tiles in order", detail)
            }
        }
    }

    pub fn controls(&self) -> Controls {
        let running =
            Controls { is_paused: self.pace.is_paused(), can_stop: true, ..Controls::default() };
        match &self.activity {
            Activity::Playing => Controls::default(),
            Activity::Searching { playback: Some(playback), .. } => Controls {
                can_step_back: playback.can_go_back(),
                can_step_forward: true,
                is_searching: true,
                ..running
            },
            Activity::Searching { .. } | Activity::RunningStudent(_) => {
                Controls { is_searching: true, is_paused: false, ..running }
            }
            Activity::Replaying(Replay { moves, moves_made, .. }) => Controls {
                can_step_back: *moves_made > 0,
                can_step_forward: *moves_made < moves.len(),
                ..running
            },
        }
    }

    /// Returns the tile that the player or the student's solver illegally tried to slide.
    pub fn refused_tile(&self) -> Option<Tile> {
        let illegal = match (&self.notice, &self.activity) {
            (Some(Notice::Illegal(illegal)), _) => illegal,
            (_, Activity::Replaying(replay)) if replay.moves_made == replay.moves.len() => {
                let SolutionSource::Student(Verdict::Illegal { why, .. }) = &replay.source else {
                    return None;
                };
                why
            }
            _ => return None,
        };
        if let IllegalMove::NotNextToGap(tile) = illegal { Some(*tile) } else { None }
    }
}

fn searching(solver: Solver, progress: &Progress, shown: Option<Visit>) -> Status {
    if let Some(fraction) = progress.table_progress() {
        let detail = "This is done once: they are kept for next time.";
        return Status::new(Tone::Busy, "Building the pattern databases", detail)
            .with(Bar::Fraction(fraction));
    }
    let (depth, visited) =
        shown.map_or((progress.bound(), progress.visited()), |it| (it.depth, it.number));
    let detail = format!("Depth {depth}  ·  {} visited", count(visited as usize, "board"));
    let status = Status::new(Tone::Busy, format!("Searching: {}", solver.name()), detail);
    if shown.is_some() { status } else { status.with(Bar::Indeterminate) }
}

impl Replay {
    fn status(&self) -> Status {
        let (moves_made, moves) = (self.moves_made, self.moves.len());
        let all = count(moves, "move");
        let under_way = |headline: String, more: &str| {
            let detail =
                format!("Move {} of {}{more}", number(moves_made as u64), number(moves as u64));
            Status::new(Tone::Busy, headline, detail)
                .with(Bar::Fraction(moves_made as f32 / moves as f32))
        };
        match &self.source {
            SolutionSource::Search { solver, visited, time } => {
                let time =
                    time.map(|time| format!(" in {}", words::time(time))).unwrap_or_default();
                let effort = format!("{} visited{time}", count(*visited as usize, "board"));
                let kind =
                    if solver.finds_shortest() { "A shortest solution" } else { "A solution" };
                if moves_made < moves {
                    under_way(format!("{kind}: {all}"), &format!("  ·  {effort}"))
                } else {
                    let headline = format!("Solved by the computer in {all}");
                    Status::new(Tone::Good, headline, format!("{kind}  ·  {effort}"))
                }
            }
            SolutionSource::Student(verdict) if moves_made < moves => {
                let total =
                    if let Verdict::Illegal { total, .. } = verdict { *total } else { moves };
                let more = if total > moves { ", and the next is illegal" } else { "" };
                under_way(format!("Your solver's answer: {}", count(total, "move")), more)
            }
            SolutionSource::Student(verdict) => {
                let (tone, headline) = match verdict {
                    Verdict::Solves => (Tone::Good, &*format!("Solved by your solver in {all}")),
                    Verdict::RightlyRefuses(_) => (Tone::Good, "This board can't be solved"),
                    Verdict::Illegal { .. } => (Tone::Bad, "Stopped at an illegal move"),
                    Verdict::EndsUnsolved { .. } | Verdict::WronglyRefuses => {
                        (Tone::Bad, "Your solver's answer is wrong")
                    }
                    Verdict::NoAnswer(_) => (Tone::Bad, "Your solver gave no answer"),
                };
                let is_code = matches!(verdict, Verdict::NoAnswer(_));
                Status { is_code, ..Status::new(tone, headline, verdict) }
            }
        }
    }
}

impl Notice {
    fn status(&self) -> Status {
        let bad = |headline: &str, detail: &dyn ToString| {
            Status::new(Tone::Bad, headline, words::sentence(&detail.to_string()))
        };
        match self {
            Self::Illegal(illegal) => bad("That move is illegal", illegal),
            Self::MoveDuringPlayback => {
                bad("These are the search's boards", &"Cancel it to play on.")
            }
            Self::BadBoard(why) => bad("That is not a board", why),
            Self::Stopped(StopReason::Cancelled) => {
                Status::new(Tone::Plain, "Cancelled", "The board is as you left it.")
            }
            Self::Stopped(stop @ StopReason::Unsolvable(_)) => {
                bad("This board can't be solved", stop)
            }
            Self::Stopped(stop @ StopReason::TooLarge(_)) => bad("Too large for this method", stop),
            Self::Stopped(stop) => bad("The search gave up", stop),
            Self::StudentSolverFailed(why) => {
                Status { is_code: true, ..Status::new(Tone::Bad, "Your solver can't be run", why) }
            }
            Self::NoPicture(why) => bad("That picture can't be used", why),
            Self::NoPictureChosen => Status::new(
                Tone::Plain,
                "No picture was chosen",
                "You can also drop a PNG or JPEG on the window.",
            ),
        }
    }
}
