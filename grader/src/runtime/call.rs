//! Makes one call of a submission's function and replies with how it ended.

use std::io::Write;
use std::panic::{self, AssertUnwindSafe};

use super::abi::{MAX_RESULT_BYTES, Reply, Request, Slice};
use super::codec::{Decode, Encode};
use super::wire::{Reader, Writer};
use super::{memory, panics, system};

pub struct Call<'a> {
    input: Reader<'a>,
    out: Writer,
}

impl Call<'_> {
    pub fn argument<T: Decode>(&mut self) -> T {
        memory::unlimited(|| T::decode(&mut self.input)).expect("an argument of the wrong type")
    }

    pub fn result(&mut self, result: &impl Encode) {
        memory::lift_limit();
        result.encode(&mut self.out);
    }
}

/// Makes the call that `request` asks for. `own_file` is the submission's name in panic locations.
pub fn serve(request: &Request, own_file: &'static str, dispatch: fn(usize, &mut Call)) {
    system::prepare(request);
    panics::watch(request, own_file);

    let input = Reader(request.arguments.bytes());
    let mut call = Call { input, out: Writer::new(MAX_RESULT_BYTES) };
    memory::impose_limit(request);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| dispatch(request.instance, &mut call)));
    memory::lift_limit();
    let _ = std::io::stdout().flush();

    let reply = |kind: Reply, bytes: &[u8]| (request.reply)(kind, Slice::new(bytes));
    match outcome {
        Err(payload) => {
            reply(Reply::Panicked, panics::describe(&*payload, request, own_file).as_bytes())
        }
        Ok(()) if call.out.is_over_limit() => reply(Reply::TooLarge, &[]),
        Ok(()) => reply(Reply::Returned, &call.out.bytes),
    }
}
