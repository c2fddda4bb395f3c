//! Tells a worker which calls to make. JSON would be slow for large arguments, and a new process
//! takes longer to page in the code that parses it than to run most tests.

pub struct Calls<'a> {
    pub memory_limit: usize,
    pub seed: u64,
    pub traces_panics: bool,
    pub calls: Vec<Call<'a>>,
}

pub struct Call<'a> {
    /// This is the library's number for the function to call.
    pub instance: usize,
    pub arguments: &'a [u8],
}

impl<'a> Calls<'a> {
    pub fn encode(&self) -> Vec<u8> {
        let Self { memory_limit, seed, traces_panics, ref calls } = *self;
        let header = [memory_limit as u64, seed, traces_panics.into(), calls.len() as u64];
        let mut bytes = header.map(u64::to_le_bytes).concat();
        for Call { instance, arguments } in calls {
            bytes.extend([*instance, arguments.len()].map(|it| (it as u64).to_le_bytes()).concat());
            bytes.extend_from_slice(arguments);
        }
        bytes
    }

    pub(super) fn decode(mut bytes: &'a [u8]) -> Option<Self> {
        let bytes = &mut bytes;
        let (memory_limit, seed) = (number(bytes)? as usize, number(bytes)?);
        let (traces_panics, mut calls) = (number(bytes)? != 0, Vec::new());
        for _ in 0..number(bytes)? {
            let (instance, length) = (number(bytes)? as usize, number(bytes)? as usize);
            calls.push(Call { instance, arguments: bytes.split_off(..length)? });
        }
        Some(Self { memory_limit, seed, traces_panics, calls })
    }
}

fn number(bytes: &mut &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?))
}
