//! Checks passwords, and limits how often they can be guessed.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::text::count;

use crate::error::{Error, Result, log};
use crate::passwords::{self, PasswordHash};
use crate::store::{Account, MAX_NAME_CHARS, Store};
use crate::sync::{KeyedSemaphore, blocking, cores, lock};

/// How long a wrong password counts against the account and the client's IP address.
const WINDOW: Duration = Duration::from_secs(15 * 60);

pub struct Authenticator {
    store: Arc<Store>,
    /// Allows one guess at a time for each account, so that parallel guesses can't beat the limit.
    guesses: KeyedSemaphore<String>,
    /// Limits how many hashes are computed at once, since each takes a core and 19 MiB.
    hashes: KeyedSemaphore<()>,
    log: Mutex<FailureLog>,
    /// A hash to check for an unknown account, so that refusing takes as long as for a real one.
    decoy: PasswordHash,
}

/// What a wrong password is counted against.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject {
    AccountAt(String, IpAddr),
    Account(String),
    Address(IpAddr),
}

#[derive(Default)]
struct FailureLog {
    failures: HashMap<Subject, Vec<Instant>>,
    /// The pairs of account and address that have signed in successfully. For such a pair, only its
    /// own failures count. Otherwise one student could lock out a campus that shares an address.
    known: HashSet<Subject>,
}

impl Subject {
    fn all(account: &str, address: IpAddr) -> [Self; 3] {
        // Count an IPv6 address by its /64 network, since one machine may own that whole network.
        let address = match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        };
        let name = account.to_owned();
        [Self::AccountAt(name.clone(), address), Self::Account(name), Self::Address(address)]
    }

    fn max_failures(&self) -> usize {
        match self {
            Self::AccountAt(..) => 10,
            Self::Account(_) => 50,
            Self::Address(_) => 200,
        }
    }
}

impl FailureLog {
    /// How long until the next guess is allowed, or `None` if it is allowed now.
    fn wait(&self, subjects: &[Subject; 3], now: Instant) -> Option<Duration> {
        let counted = if self.known.contains(&subjects[0]) { &subjects[..1] } else { subjects };
        let wait = |subject: &Subject| {
            let oldest = self.failures.get(subject)?.iter().nth_back(subject.max_failures() - 1)?;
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
        for subject in subjects {
            self.failures.entry(subject).or_default().push(now);
        }
    }
}

impl Authenticator {
    pub fn new(store: Arc<Store>) -> Result<Self> {
        Ok(Self {
            store,
            guesses: KeyedSemaphore::new(1),
            hashes: KeyedSemaphore::new(cores().get()),
            log: Mutex::default(),
            decoy: PasswordHash::of(&passwords::token()?)?,
        })
    }

    pub fn clear_failures(&self, account: &Account) {
        let name = account.name.to_lowercase();
        lock(&self.log).failures.retain(|subject, _| {
            !matches!(subject, Subject::AccountAt(it, _) | Subject::Account(it) if *it == name)
        });
    }

    fn check_limit(&self, subjects: &[Subject; 3]) -> Result<()> {
        let Some(wait) = lock(&self.log).wait(subjects, Instant::now()) else { return Ok(()) };
        let minutes = count(wait.as_secs().div_ceil(60).max(1) as usize, "minute");
        let why = format!("there have been too many wrong passwords; try again in {minutes}");
        Err(Error::TooMany(why))
    }

    pub async fn check(
        self: &Arc<Self>,
        name: &str,
        password: &str,
        address: IpAddr,
    ) -> Result<Account> {
        let name = String::from_iter(name.trim().chars().take(MAX_NAME_CHARS + 1));
        let typed = name.clone();
        let account =
            blocking(&self.store, move |store| store.read(|db| db.account_named(&typed))).await?;
        let name = account.as_ref().map_or(&name, |account| &account.name).to_lowercase();
        let (subjects, password) = (Subject::all(&name, address), password.to_owned());
        let guess = self.guesses.acquire(name).await;
        self.check_limit(&subjects)?;
        let hash = self.hashes.acquire(()).await;
        blocking(self, move |this| {
            // This thread keeps the permits, so that a client can't free them early by hanging up.
            let _permits = (guess, hash);
            this.check_limit(&subjects)?;
            let hash = account.as_ref().map(|it| this.store.read(|db| db.password_hash(it.id)));
            let is_right = hash.transpose()?.as_ref().unwrap_or(&this.decoy).matches(&password);
            lock(&this.log).record(subjects, is_right, Instant::now());
            if !is_right {
                // An unknown name isn't logged, since it may be a password in the wrong field.
                let name = account.as_ref().map_or("no account", |account| &account.name);
                log(format!("wrong password for {name} from {address}"));
            }
            let account = account.filter(|_| is_right).ok_or(Error::WrongPassword)?;
            // Only someone who has the password learns that the account is closed.
            if account.is_closed {
                return Err(Error::Forbidden(
                    "this account is closed. Ask the staff if you need it",
                ));
            }
            Ok(account)
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from(account: &str, machine: u8) -> [Subject; 3] {
        Subject::all(account, [192, 0, 2, machine].into())
    }

    #[test]
    fn failures_are_forgotten_after_the_window() {
        let (mut log, start) = (FailureLog::default(), Instant::now());
        for _ in 0..10 {
            assert_eq!(log.wait(&from("a", 1), start), None);
            log.record(from("a", 1), false, start);
        }
        assert_eq!(log.wait(&from("a", 1), start + WINDOW / 3), Some(WINDOW / 3 * 2));
        assert_eq!(log.wait(&from("a", 2), start), None);
        assert_eq!(log.wait(&from("a", 1), start + WINDOW + Duration::from_secs(1)), None);
    }

    #[test]
    fn wide_guessing_is_stopped_but_shuts_nobody_out_where_they_are_known() {
        let (mut log, now) = (FailureLog::default(), Instant::now());
        log.record(from("a", 0), true, now);
        (1..=50).for_each(|machine| log.record(from("a", machine), false, now));
        (0..200).for_each(|account| log.record(from(&account.to_string(), 0), false, now));
        let must_wait = |account, machine| log.wait(&from(account, machine), now).is_some();
        assert!(must_wait("a", 99) && must_wait("b", 0));
        assert!(!must_wait("a", 0) && !must_wait("b", 99));
    }
}
