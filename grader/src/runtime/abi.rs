//! All that crosses between a worker and the library that it loads. The two may
//! come from different compilers, so only bytes and C types do.

/// The name under which the library exports its [`Entry`].
pub const ENTRY: &str = "grader_entry";

/// How many bytes a test's results may take on the wire, together.
pub const MAX_RESULT_BYTES: usize = 16 << 20;

pub type Entry = extern "C" fn(&Request);

/// One call of one function.
#[repr(C)]
pub struct Request<'a> {
    pub instance: usize,
    pub arguments: Slice<'a>,
    pub memory_limit: usize,
    /// It decides the order of hash maps, on Linux.
    pub seed: u64,
    /// Whether a panic is placed by a backtrace. That is slow, and needs line tables.
    pub traces_panics: bool,
    /// It returns only for [`Reply::Returned`], [`Reply::Tracing`] and [`Reply::ThreadRefused`].
    pub reply: extern "C" fn(Reply, Slice),
}

#[allow(dead_code, reason = "made by the library, read by the worker")]
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Reply {
    /// With the value.
    Returned,
    /// With the message, a NUL, and `file:line:column` for each place known, a line each.
    Panicked,
    /// With the message of a panic whose place takes a while to find.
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
