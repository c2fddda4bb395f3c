//! Decides when the next step of a solution or a search is due.

/// This limit keeps the window responsive during a skip to the end of a huge answer.
const MAX_STEPS_AT_ONCE: f32 = 5000.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    is_paused: bool,
    /// How many steps are due. The fractional part is the progress towards the next step.
    due: f32,
    is_skipping: bool,
}

impl Pace {
    pub fn is_paused(self) -> bool {
        self.is_paused
    }

    /// Returns whether a step will be taken without a further command.
    pub fn is_moving(self) -> bool {
        !self.is_paused || self.is_due()
    }

    pub fn pause(&mut self) {
        *self = Self { is_paused: true, ..Self::default() };
    }

    pub fn resume(&mut self) {
        *self = Self { due: 1.0, ..Self::default() };
    }

    pub fn step(&mut self) {
        let owed = if self.is_paused { self.due } else { 0.0 };
        *self = Self { is_paused: true, due: owed + 1.0, is_skipping: false };
    }

    pub fn skip_to_end(&mut self) {
        *self = Self { is_skipping: true, ..Self::default() };
    }

    /// Records that enough time has passed for this many `steps`.
    pub fn advance(&mut self, steps: f32) {
        if self.is_skipping {
            self.due = MAX_STEPS_AT_ONCE;
        } else if !self.is_paused {
            // Steps that weren't taken in time don't pile up, so there is no burst after a delay.
            self.due = (self.due.fract() + steps).max(self.due).min(MAX_STEPS_AT_ONCE);
        }
    }

    pub fn is_due(self) -> bool {
        self.due >= 1.0
    }

    pub fn record_step(&mut self) {
        self.due -= 1.0;
    }
}
