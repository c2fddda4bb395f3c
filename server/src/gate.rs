//! Checks passwords, and limits how often they can be guessed.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use grader::hosting::{cores, count};

use crate::app::{App, lock};
use crate::passwords::{self, Hash};
use crate::problem::{Problem, Result, log};
use crate::store::{Account, MAX_NAME_CHARS};
use crate::turns::Turns;
use crate::web::blocking;

const WINDOW: Duration = Duration::from_secs(15 * 60);

pub struct Gate {
    /// One guess at a time for each account, so that none slips past the count.
    guesses: Turns<String>,
    /// Each takes a core and 19 MiB.
    hashes: Turns<()>,
    tally: Mutex<Tally>,
    /// So that a wrong account takes as long as a wrong password.
    decoy: Hash,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    AccountAt(String, IpAddr),
    Account(String),
    Address(IpAddr),
}

#[derive(Default)]
struct Tally {
    failures: HashMap<Subject, Vec<Instant>>,
    /// Where an account has signed in, only failures of its own there count against it.
    /// Otherwise one student could shut out a whole campus.
    known: HashSet<Subject>,
}

impl Subject {
    fn all(account: &str, address: IpAddr) -> [Self; 3] {
        // One machine may have a whole IPv6 network to itself.
        let address = match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        [
            Self::AccountAt(account.into(), address),
            Self::Account(account.into()),
            Self::Address(address),
        ]
    }

    fn most_failures(&self) -> usize {
        match self {
            Self::AccountAt(..) => 10,
            Self::Account(_) => 50,
            Self::Address(_) => 200,
        }
    }
}

impl Tally {
    /// How long until the next guess is allowed, if it isn't now.
    fn wait(&self, subjects: &[Subject; 3], now: Instant) -> Option<Duration> {
        let counted = if self.known.contains(&subjects[0]) { &subjects[..1] } else { subjects };
        let wait = |subject: &Subject| {
            let oldest =
                self.failures.get(subject)?.iter().nth_back(subject.most_failures() - 1)?;
            WINDOW.checked_sub(now - *oldest)
        };
        counted.iter().filter_map(wait).max()
    }

    fn record(&mut self, subjects: [Subject; 3], is_right: bool, now: Instant) {
        if is_right {
            let [own, ..] = subjects;
            self.failures.remove(&own);
            self.known.insert(own);
            return;
        }
        self.failures.retain(|_, times| {
            times.retain(|&time| now - time < WINDOW);
            !times.is_empty()
        });
        subjects
            .into_iter()
            .for_each(|subject| self.failures.entry(subject).or_default().push(now));
    }
}

impl Gate {
    pub fn new() -> Result<Self> {
        Ok(Self {
            guesses: Turns::new(1),
            hashes: Turns::new(cores().get()),
            tally: Mutex::default(),
            decoy: Hash::of(&passwords::token()?)?,
        })
    }

    /// After staff have reset its password.
    pub fn forgive(&self, account: &Account) {
        let name = account.name.to_lowercase();
        lock(&self.tally).failures.retain(|subject, _| {
            !matches!(subject, Subject::AccountAt(it, _) | Subject::Account(it) if *it == name)
        });
    }

    fn admit(&self, subjects: &[Subject; 3]) -> Result<()> {
        lock(&self.tally).wait(subjects, Instant::now()).map_or(Ok(()), |wait| {
            let minutes = count(wait.as_secs().div_ceil(60).max(1) as usize, "minute");
            Err(Problem::TooMany(format!(
                "there have been too many wrong passwords; try again in {minutes}"
            )))
        })
    }
}

pub async fn check(app: &Arc<App>, name: &str, password: &str, address: IpAddr) -> Result<Account> {
    let name = String::from_iter(name.trim().chars().take(MAX_NAME_CHARS + 1));
    let typed = name.clone();
    let account = blocking(app, move |app| app.store.read(|db| db.account_named(&typed))).await?;
    let name = account.as_ref().map_or(&name, |account| &account.name).to_lowercase();
    let (subjects, password) = (Subject::all(&name, address), password.to_owned());
    let guess = app.gate.guesses.wait(name).await;
    app.gate.admit(&subjects)?;
    let hash = app.gate.hashes.wait(()).await;
    // The turns go along, so that hanging up doesn't end them early.
    blocking(app, move |App { gate, store, .. }| {
        let _turns = (guess, hash);
        gate.admit(&subjects)?;
        let hash =
            account.as_ref().map(|it| store.read(|db| db.password_hash(it.id))).transpose()?;
        let is_right = hash.as_ref().unwrap_or(&gate.decoy).is_of(&password);
        lock(&gate.tally).record(subjects, is_right, Instant::now());
        if !is_right {
            // What was typed as an account may be a password.
            let name = account.as_ref().map_or("no account", |account| &account.name);
            log(format!("wrong password for {name} from {address}"));
        }
        let account = account.filter(|_| is_right).ok_or(Problem::WrongPassword)?;
        // Only someone who has the password learns this.
        if account.is_closed {
            return Err(Problem::Forbidden("this account is closed. Ask the staff if you need it"));
        }
        Ok(account)
    })
    .await
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from(account: &str, machine: u8) -> [Subject; 3] {
        Subject::all(account, [192, 0, 2, machine].into())
    }

    #[test]
    fn failures_are_forgotten_after_the_window() {
        let (mut tally, start) = (Tally::default(), Instant::now());
        for _ in 0..10 {
            assert_eq!(tally.wait(&from("a", 1), start), None);
            tally.record(from("a", 1), false, start);
        }
        assert_eq!(tally.wait(&from("a", 1), start + WINDOW / 3), Some(WINDOW / 3 * 2));
        assert_eq!(tally.wait(&from("a", 2), start), None);
        assert_eq!(tally.wait(&from("a", 1), start + WINDOW + Duration::from_secs(1)), None);
    }

    #[test]
    fn wide_guessing_is_stopped_but_shuts_nobody_out_where_they_are_known() {
        let (mut tally, now) = (Tally::default(), Instant::now());
        tally.record(from("a", 0), true, now);
        (1..=50).for_each(|machine| tally.record(from("a", machine), false, now));
        (0..200).for_each(|account| tally.record(from(&account.to_string(), 0), false, now));
        assert!(
            tally.wait(&from("a", 99), now).is_some() && tally.wait(&from("b", 0), now).is_some()
        );
        assert!(
            tally.wait(&from("a", 0), now).is_none() && tally.wait(&from("b", 99), now).is_none()
        );
    }
}
