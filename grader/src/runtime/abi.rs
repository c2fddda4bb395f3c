//! Defines everything that passes between a worker and the library that it loads. The two may come
//! from different compilers, so only bytes and C types are used.

/// The library exports its [`Entry`] under this name.
pub const ENTRY: &str = "grader_entry";

/// The encoded results of one test may take this many bytes in total.
pub const MAX_RESULT_BYTES: usize = 16 << 20;

pub type Entry = extern "C" fn(&Request);

/// A worker's request that the library call one function once.
#[repr(C)]
pub struct Request<'a> {
    /// This is the library's number for the function to call.
    pub instance: usize,
    pub arguments: Slice<'a>,
    pub memory_limit: usize,
    /// The seed decides the iteration order of hash maps, on Linux.
    pub seed: u64,
    /// If this is set, a backtrace is used to find where a panic came from. That is slow, and the
    /// library must have line tables.
    pub traces_panics: bool,
    /// The library reports to the worker through this function. It returns only for
    /// [`Reply::Returned`], [`Reply::Tracing`] and [`Reply::ThreadRefused`].
    pub reply: extern "C" fn(Reply, Slice),
}

#[allow(dead_code, reason = "made by the library, read by the worker")]
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Reply {
    /// The function returned, and the bytes are its encoded result.
    Returned,
    /// The bytes are the panic's message, a NUL, and a `file:line:column` line per known location.
    Panicked,
    /// A slow backtrace comes next. The bytes are the panic's message, in case that times out.
    Tracing,
    OutOfMemory,
    TooLarge,
    /// The system wouldn't start a thread. The call goes on.
    ThreadRefused,
}

/// A `&[u8]` with a fixed layout.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Slice<'a> {
    start: *const u8,
    length: usize,
    lifetime: std::marker::PhantomData<&'a [u8]>,
}

impl<'a> Slice<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { start: bytes.as_ptr(), length: bytes.len(), lifetime: std::marker::PhantomData }
    }

    #[allow(unsafe_code)]
    pub fn bytes(self) -> &'a [u8] {
        // SAFETY: only `new` makes a `Slice`, from bytes that live for `'a`.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }
}
