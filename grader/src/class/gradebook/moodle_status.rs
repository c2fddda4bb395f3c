//! Reads when work was handed in from a Moodle worksheet, since Moodle's download doesn't say. A
//! status looks like "Submitted for grading - 2 days 3 hours late".

use jiff::tz::TimeZone;

use crate::assignment::deadline::{Moment, SECONDS_A_DAY, Timing, parse_time};
use crate::class::sheet::{Sheet, SheetRow, title_key};

const STATUS_TITLES: [&str; 9] =
    ["status", "statut", "estado", "estatus", "stato", "estat", "durum", "статус", "状态"];
const SUBMITTED_TITLES: [&str; 4] = [
    "lastmodifiedsubmission",
    "zuletztgeändertabgabe",
    "dernièremodificationtravailremis",
    "últimamodificaciónentrega",
];
/// Each unit's length in seconds, and its names in English, German, French, Spanish, Portuguese,
/// Italian and Dutch.
const UNITS: [(i64, &str); 5] = [
    (
        365 * SECONDS_A_DAY,
        "year years jahr jahre an ans année années año años ano anos anno anni jaar",
    ),
    (SECONDS_A_DAY, "day days tag tage jour jours día días dia dias giorno giorni dag dagen"),
    (60 * 60, "hour hours stunde stunden heure heures hora horas ora ore uur uren"),
    (60, "min mins minute minutes minuten minuto minutos minuti minuut"),
    (
        1,
        "s sec secs sek sekunde sekunden second seconds seconde secondes seconden secondo secondi seg segundo segundos",
    ),
];

/// The status that is most lenient for the student sorts first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HandInStatus {
    pub timing: Timing,
    /// The time is exact to the minute, and is read only from a worksheet in English.
    pub moment: Option<Moment>,
}

pub struct StatusColumns {
    status: usize,
    submitted: Option<usize>,
    is_english: bool,
}

impl StatusColumns {
    pub fn of(sheet: &Sheet) -> Option<Self> {
        Some(Self {
            status: sheet.column(&STATUS_TITLES)?,
            submitted: sheet.column(&SUBMITTED_TITLES),
            is_english: sheet.column(&["identifier"]).is_some(),
        })
    }

    /// Tells whether these columns distinguish a late hand-in from one that is missing and overdue.
    pub fn tell_who_submitted(&self) -> bool {
        self.is_english || self.submitted.is_some()
    }

    pub fn read(&self, row: &SheetRow) -> HandInStatus {
        let status = row.cells[self.status].to_lowercase();
        let submitted = self.submitted.map(|column| &*row.cells[column]);
        // Finds the part that says how late or overdue the work is: it has numbers, but no year.
        let length = status.split(" - ").find(|part| {
            let mut numbers = part.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty());
            numbers.clone().next().is_some() && numbers.all(|number| number.len() < 4)
        });
        let says_late = status.split(|c: char| !c.is_alphabetic()).any(|word| word == "late");
        let timing = match length.filter(|_| says_late || !self.is_english) {
            Some(length) if says_late || submitted != Some("-") => {
                seconds(length).map_or(Timing::Late, Timing::LateBy)
            }
            _ if says_late => Timing::Late,
            // The worksheet knows of no submission, so it must be older than the download.
            _ if status.is_empty() || status.starts_with("no submission") => Timing::Unknown,
            _ if !self.is_english && submitted == Some("-") => Timing::Unknown,
            _ if status.contains("extension") => Timing::WithinExtension,
            _ => Timing::OnTime,
        };
        let moment = submitted.filter(|_| self.is_english).and_then(|text| {
            let (_weekday, time) = text.split_once(", ")?;
            Some(Moment::Local(parse_time(time, Some(&TimeZone::UTC)).ok()?.datetime()))
        });
        HandInStatus { timing, moment }
    }
}

/// Parses a length of time such as "2 days 3 hours". Returns `None` if a unit is unknown.
fn seconds(length: &str) -> Option<i64> {
    let (mut words, mut total) = (length.split_whitespace(), 0);
    while let Some(word) = words.next() {
        if word.contains(|c: char| c.is_ascii_digit()) {
            let (number, unit) = (title_key(word).parse::<u16>().ok()?, title_key(words.next()?));
            let (size, _) =
                UNITS.iter().find(|(_, names)| names.split(' ').any(|it| it == unit))?;
            total += i64::from(number) * size;
        }
    }
    Some(total)
}
