//! Passwords, and other secrets that are drawn at random.

use std::ops::RangeInclusive;
use std::thread;

use argon2::Argon2;
use argon2::password_hash::{PasswordHasher, PasswordVerifier, phc};
use grader::hosting::Digest;

use crate::error::{Error, Result, reject};

const LENGTHS: RangeInclusive<usize> = 8..=256;
/// The characters used in tokens and passwords. Look-alikes, such as `l` and `1`, are left out.
const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";

/// A password's Argon2id hash, with its salt and its cost parameters.
pub struct PasswordHash(pub String);

impl PasswordHash {
    pub fn of(password: &str) -> Result<Self> {
        if !LENGTHS.contains(&password.chars().count()) {
            let (least, most) = LENGTHS.into_inner();
            return reject(format!("a password has {least} to {most} characters"));
        }
        let hash: phc::PasswordHash = Argon2::default()
            .hash_password(password.as_bytes())
            .map_err(|cause| Error::machine("can't hash a password", cause))?;
        Ok(Self(hash.to_string()))
    }

    pub fn matches(&self, password: &str) -> bool {
        phc::PasswordHash::new(&self.0)
            .is_ok_and(|hash| Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
    }
}

fn character(byte: u8) -> char {
    char::from(ALPHABET[usize::from(byte) % ALPHABET.len()])
}

/// Returns a random secret of 160 bits.
pub fn token() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|cause| Error::machine("can't draw a secret", cause))?;
    Ok(bytes.into_iter().map(character).collect())
}

/// Derives a password of 80 bits from `secrets`, one of which must be a [`token`].
pub fn derive(secrets: &[&str]) -> String {
    let digest = Digest::of(secrets);
    let byte = |index: usize| {
        u8::from_str_radix(&digest.as_str()[2 * index..][..2], 16).expect("a digest is hexadecimal")
    };
    let group = |start: usize| String::from_iter((start..start + 4).map(byte).map(character));
    [0, 4, 8, 12].map(group).join("-")
}

/// Hashes the passwords on all cores, since hashing is slow on purpose. Their order is kept.
pub fn hash_all(passwords: &[String]) -> Result<Vec<PasswordHash>> {
    let share = passwords.len().div_ceil(crate::sync::cores().get()).max(1);
    thread::scope(|scope| {
        let threads = Vec::from_iter(passwords.chunks(share).map(|chunk| {
            scope.spawn(move || {
                Vec::from_iter(chunk.iter().map(|password| PasswordHash::of(password)))
            })
        }));
        threads.into_iter().flat_map(|it| it.join().expect("hashing doesn't panic")).collect()
    })
}
