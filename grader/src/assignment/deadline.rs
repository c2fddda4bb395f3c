//! Reads when work is due, and works out what being late costs.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use super::DeadlineKeys;
use crate::model::error::Result;
use crate::model::text;
use crate::model::units::Points;

pub const SECONDS_A_DAY: i64 = 24 * 60 * 60;

#[derive(Default)]
pub struct Deadline {
    pub due: Option<ZonedDateTime>,
    /// Without a policy, late work is only marked as late.
    pub policy: Option<Policy>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    Refused,
    Penalty { amount: f64, is_percent: bool, is_daily: bool },
}

/// The time at which a download says that something was handed in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Moment {
    Exact(Timestamp),
    /// A time on the platform's clock, which is assumed to be in the deadline's time zone.
    Local(DateTime),
}

/// A platform's verdict on whether a hand-in is late, by its own deadline and extensions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    WithinExtension,
    OnTime,
    /// The lateness in seconds. Moodle states only the two largest units, so the true lateness may
    /// be up to an hour more.
    LateBy(i64),
    Late,
    #[default]
    Unknown,
}

impl Deadline {
    pub fn of(keys: &DeadlineKeys) -> Result<Self> {
        let mut deadline = Self::default();
        if let Some(due) = &keys.due {
            deadline.due = Some(parse_due(&due.text, None).map_err(|why| due.origin.mistake(why))?);
        }
        if let Some(late) = &keys.late {
            let wrong = r#"expected "refused", or a penalty such as "10% per day", "25%" or "5 points per day""#;
            let policy = Policy::parse(&late.text).ok_or_else(|| late.origin.mistake(wrong))?;
            deadline.policy = Some(policy);
        }
        Ok(deadline)
    }

    pub fn zone(&self) -> Option<&TimeZone> {
        self.due.as_ref().map(ZonedDateTime::time_zone)
    }
}

impl Policy {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        if text == "refused" {
            return Some(Self::Refused);
        }
        let per_day = ["per day", "a day", "/day"].iter().find_map(|end| text.strip_suffix(end));
        let penalty = per_day.unwrap_or(&text).trim();
        let amount = ["%", "points", "point"].iter().find_map(|unit| penalty.strip_suffix(unit))?;
        let amount = text::parse_number(amount).filter(|&amount| amount >= 0.0)?;
        let (is_percent, is_daily) = (penalty.ends_with('%'), per_day.is_some());
        Some(Self::Penalty { amount, is_percent, is_daily })
    }

    /// Returns the penalty for being `days` late. A percentage is taken of `score`.
    pub fn cost(self, score: Points, days: u64) -> Points {
        let Self::Penalty { amount, is_percent, is_daily } = self else { return score };
        let each = if is_percent { score.as_f64() * amount / 100.0 } else { amount };
        Points::nearest(each * if is_daily { days as f64 } else { 1.0 }).min(score)
    }
}

impl Moment {
    pub fn timestamp(self, zone: &TimeZone) -> Option<Timestamp> {
        match self {
            Self::Exact(moment) => Some(moment),
            Self::Local(clock) => zone.to_timestamp(clock).ok(),
        }
    }

    /// Counts the days that have begun since `due`, ignoring fractions of a second. A day ends at
    /// the deadline's time of day in `zone`, so it has 23 or 25 hours when the clocks change.
    pub fn days_after(self, due: &ZonedDateTime, zone: Option<&TimeZone>) -> u64 {
        let (zone, due_second) = (zone.unwrap_or(due.time_zone()), due.timestamp().as_second());
        let second = self.timestamp(zone).map_or(due_second, Timestamp::as_second);
        if second <= due_second {
            return 0;
        }
        let clock = zone.to_datetime(due.timestamp());
        let end_of_day = |day: i64| {
            let end = clock.checked_add(Span::new().try_days(day).ok()?).ok()?;
            Some(zone.to_timestamp(end).ok()?.as_second())
        };
        let mut days = ((second - due_second) / SECONDS_A_DAY - 1).max(1);
        while end_of_day(days).is_some_and(|end| end < second) {
            days += 1;
        }
        days.unsigned_abs()
    }

    /// Formats the time as RFC 3339 in `zone`, or without an offset if none is known.
    pub fn show(self, zone: Option<&TimeZone>) -> String {
        let zoned = match (self, zone) {
            (Self::Exact(moment), zone) => {
                Some(moment.to_zoned_datetime(zone.cloned().unwrap_or(TimeZone::UTC)))
            }
            (Self::Local(clock), Some(zone)) => zone.to_zoned_datetime(clock).ok(),
            (Self::Local(clock), None) => return clock.to_string(),
        };
        zoned.map(|zoned| zoned.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string()).unwrap_or_default()
    }
}

/// Puts the year first again in a date that a spreadsheet has rewritten as `3/14/2027` or
/// `14 Mar 2027`. Returns `None` if either number could be the month.
fn year_first(text: &str) -> Option<String> {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let pattern = r"^(\d\d?|[A-Za-z]{3,9})[-/ ](\d\d?|[A-Za-z]{3,9}),?[-/ ](\d{4}),?(.*)$";
    let parts = regex_lite::Regex::new(pattern).ok()?.captures(text)?;
    let month = |name: &str| {
        Some(1 + MONTHS.iter().position(|month| name.to_lowercase().starts_with(month))?)
    };
    let (month, day) = match (parts[1].parse::<usize>().ok(), parts[2].parse::<usize>().ok()) {
        (Some(day), None) => (month(&parts[2])?, day),
        (None, Some(day)) => (month(&parts[1])?, day),
        (Some(a), Some(b)) if a == b || a.max(b) > 12 => (a.min(b), a.max(b)),
        _ => return None,
    };
    Some(format!("{}-{month}-{day}{}", &parts[3], &parts[4]))
}

/// Parses a deadline like [`parse_time`], but a time without seconds lasts to the end of its
/// minute.
pub fn parse_due(text: &str, fallback: Option<&TimeZone>) -> Result<ZonedDateTime, String> {
    parse(text, fallback, 59)
}

/// Parses a time, which is in `fallback` unless it has an offset or a zone's name. A date alone
/// means the last second of that day.
pub fn parse_time(text: &str, fallback: Option<&TimeZone>) -> Result<ZonedDateTime, String> {
    parse(text, fallback, 0)
}

fn parse(
    text: &str,
    fallback: Option<&TimeZone>,
    default_second: i8,
) -> Result<ZonedDateTime, String> {
    let pattern = r"(?i)^(?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d\d?)\.(\d\d?)\.(\d{4}))(?:[T ]+(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?: ?([AP]M)\b)?)? *(.*)$";
    let wrong = || {
        format!(
            "`{text}` is not a time such as 2027-03-01 23:59 Europe/Paris or 2027-03-01T23:59:00+01:00; write the year first"
        )
    };
    let ordered = year_first(text.trim());
    let parts = regex_lite::Regex::new(pattern)
        .ok()
        .and_then(|pattern| pattern.captures(ordered.as_deref().unwrap_or(text.trim())))
        .ok_or_else(wrong)?;
    let number = |groups: &[usize]| {
        groups.iter().find_map(|&group| parts.get(group)?.as_str().parse::<i16>().ok())
    };
    let small = |groups: &[usize]| number(groups).map(|number| number as i8);
    // The date is in groups 1 to 3 if the year comes first, and in groups 4 to 6 if the day does.
    let (year, month, day) = (number(&[1, 6]), small(&[2, 5]), small(&[3, 4]));
    let date = Date::new(year.unwrap_or(0), month.unwrap_or(0), day.unwrap_or(0));
    let hour = small(&[7]).map(|hour| match parts.get(10) {
        Some(half) => hour % 12 + if half.as_str().eq_ignore_ascii_case("pm") { 12 } else { 0 },
        None => hour,
    });
    let time = hour.map_or(jiff::civil::Time::new(23, 59, 59, 0), |hour| {
        let second = small(&[9]).unwrap_or(default_second);
        jiff::civil::Time::new(hour, small(&[8]).unwrap_or(0), second, 0)
    });
    let clock = date.and_then(|date| Ok(date.to_datetime(time?))).map_err(|_| wrong())?;

    let named = parts[11].rsplit('[').next().unwrap_or_default().trim_end_matches(']');
    let zone = match named {
        "" => fallback
            .cloned()
            .ok_or(format!("`{text}` needs a time zone, such as Europe/Paris or +01:00"))?,
        "Z" | "z" => TimeZone::UTC,
        _ => jiff::fmt::temporal::DateTimeParser::new()
            .parse_time_zone(named)
            .map_err(|_| format!("`{named}` is not a time zone"))?,
    };
    zone.to_zoned_datetime(clock).map_err(|_| wrong())
}
