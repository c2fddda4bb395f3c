//! Works out how late a hand-in is, from its time and from what the platform says about it.

use jiff::{Timestamp, ZonedDateTime};

use super::download::HandIn;
use super::notes;
use crate::assignment::deadline::{Deadline, Moment, Policy, SECONDS_A_DAY, Timing};

const SECONDS_AN_HOUR: i64 = 60 * 60;

#[derive(Default)]
pub struct LateDays {
    pub days: u64,
    /// A note that says why the late policy couldn't be applied, or not with certainty.
    pub doubt: Option<&'static str>,
}

impl LateDays {
    /// Works out the lateness. The platform's verdict wins over the hand-in's time, because the
    /// platform knows its own extensions and time zone.
    pub fn of(hand_in: &HandIn, deadline: &Deadline, extension: Option<&ZonedDateTime>) -> Self {
        let due = extension.or(deadline.due.as_ref());
        let days_at = |moment: Option<Moment>| Some(moment?.days_after(due?, deadline.zone()));
        let by_clock = days_at(hand_in.moment);
        let is_daily = matches!(deadline.policy, Some(Policy::Penalty { is_daily: true, .. }));
        let (days, doubt) = match (hand_in.timing, by_clock) {
            (Timing::Unknown, Some(days)) => (days, None),
            (Timing::Unknown, None) if hand_in.moment.is_some() => (0, Some(notes::NO_DUE)),
            (Timing::Unknown, None) => (0, Some(notes::NO_TIME)),
            (Timing::OnTime, Some(1..)) => (0, Some(notes::OTHER_DEADLINE)),
            (Timing::OnTime | Timing::WithinExtension, _) => (0, None),
            // Only the hand-in's time can show whether it meets an extension from the overrides.
            (_, Some(days)) if extension.is_some() => (days, None),
            (Timing::Late, _) if extension.is_some() => (0, Some(notes::WITHIN_EXTENSION)),
            (Timing::Late, _) => (1, is_daily.then_some(notes::DAYS_UNKNOWN)),
            (Timing::LateBy(seconds), _) => {
                let stated = deadline.due.as_ref().and_then(|due| stated_time(due, seconds));
                let clock =
                    hand_in.moment.zip(deadline.zone()).and_then(|(it, zone)| it.timestamp(zone));
                // The hand-in's time has no seconds, and the stated lateness may lack its minutes.
                let agreed = stated.zip(clock).filter(|(stated, clock)| {
                    (-60..SECONDS_AN_HOUR).contains(&(clock.as_second() - stated.as_second()))
                });
                let time = agreed.map(|(stated, clock)| stated.max(clock)).or(stated);
                let is_rounded = is_daily && agreed.is_none() && seconds % SECONDS_A_DAY == 0;
                let rounded = is_rounded.then_some(notes::DAYS_ROUNDED);
                match days_at(time.map(Moment::Exact)) {
                    Some(days @ 1..) if by_clock == Some(0) && agreed.is_none() => {
                        (days, Some(notes::OTHER_DEADLINE))
                    }
                    Some(days) => (days, rounded),
                    None if extension.is_some() => (0, Some(notes::WITHIN_EXTENSION)),
                    None => (seconds.unsigned_abs().div_ceil(SECONDS_A_DAY as u64), rounded),
                }
            }
        };
        Self { days, doubt: doubt.filter(|_| deadline.policy.is_some()) }
    }
}

/// Turns the lateness that Moodle states into a time. Moodle's deadline is assumed to be the same
/// as `due`, but Moodle counts from the start of that minute.
fn stated_time(due: &ZonedDateTime, seconds_late: i64) -> Option<Timestamp> {
    Timestamp::from_second(due.timestamp().as_second() - i64::from(due.second()) + seconds_late)
        .ok()
}
