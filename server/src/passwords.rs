//! Passwords, and other secrets that are drawn at random.

use std::ops::RangeInclusive;
use std::thread;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};

use crate::problem::{Problem, Result};

const LENGTHS: RangeInclusive<usize> = 8..=256;
/// Without those that look like others.
const SIGNS: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";

/// Argon2id, with its salt and its costs.
pub struct Hash(pub String);

/// One that the server has made up, to be shown once.
pub struct Issued {
    pub password: String,
    pub hash: Hash,
}

impl Hash {
    pub fn of(password: &str) -> Result<Self> {
        if !LENGTHS.contains(&password.chars().count()) {
            let (least, most) = LENGTHS.into_inner();
            return Err(Problem::Unusable(format!("a password has {least} to {most} characters")));
        }
        let hash: PasswordHash = Argon2::default()
            .hash_password(password.as_bytes())
            .map_err(|cause| Problem::machine("can't hash a password", cause))?;
        Ok(Self(hash.to_string()))
    }

    pub fn is_of(&self, password: &str) -> bool {
        PasswordHash::new(&self.0)
            .is_ok_and(|hash| Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
    }
}

fn random(signs: usize) -> Result<String> {
    let mut bytes = vec![0; signs];
    getrandom::fill(&mut bytes).map_err(|cause| Problem::machine("can't draw a secret", cause))?;
    Ok(bytes.into_iter().map(|byte| char::from(SIGNS[usize::from(byte) % SIGNS.len()])).collect())
}

/// 160 bits.
pub fn token() -> Result<String> {
    random(32)
}

/// On every core, since a hash is slow on purpose.
pub fn issue(count: usize) -> Result<Vec<Issued>> {
    let one = |_| {
        let password = [random(4)?, random(4)?, random(4)?, random(4)?].join("-");
        Ok(Issued { hash: Hash::of(&password)?, password })
    };
    let cores = grader::hosting::cores().get();
    thread::scope(|scope| {
        let share =
            |core| scope.spawn(move || Vec::from_iter((core..count).step_by(cores).map(one)));
        let shares = Vec::from_iter((0..cores).map(share));
        shares.into_iter().flat_map(|share| share.join().expect("hashing doesn't panic")).collect()
    })
}
