//! When the next step of a solution or a search is due.

/// So that even a jump to the end of a huge answer leaves the window alive.
const MAX_STEPS_AT_ONCE: f32 = 5000.0;

#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    is_paused: bool,
    /// Steps, and the part of one, that are owed.
    due: f32,
    is_hurried: bool,
}

impl Pace {
    pub fn is_paused(self) -> bool {
        self.is_paused
    }

    /// Whether time will bring a step.
    pub fn is_moving(self) -> bool {
        !self.is_paused || self.is_due()
    }

    pub fn pause(&mut self) {
        *self = Self { is_paused: true, ..Self::default() };
    }

    pub fn resume(&mut self) {
        *self = Self { due: 1.0, ..Self::default() };
    }

    /// Pauses, with one more step to go.
    pub fn step(&mut self) {
        let owed = if self.is_paused { self.due } else { 0.0 };
        *self = Self { is_paused: true, due: owed + 1.0, is_hurried: false };
    }

    pub fn hurry(&mut self) {
        *self = Self { is_hurried: true, ..Self::default() };
    }

    /// Time enough for so many `steps` has passed.
    pub fn advance(&mut self, steps: f32) {
        if self.is_hurried {
            self.due = MAX_STEPS_AT_ONCE;
        } else if !self.is_paused {
            // Steps that couldn't be made are not made up for.
            self.due = (self.due.fract() + steps).max(self.due).min(MAX_STEPS_AT_ONCE);
        }
    }

    pub fn is_due(self) -> bool {
        self.due >= 1.0
    }

    pub fn stepped(&mut self) {
        self.due -= 1.0;
    }
}
