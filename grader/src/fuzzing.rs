//! States what must hold for any input to the code that reads untrusted bytes. The targets in
//! `fuzz/` call these functions, and so does a quick seeded test.

use crate::compile::repair::{Cause, PlacedError, Repairs};
use crate::model::fault::{FaultKind, Message};
use crate::model::value::{
    CallLiteral, GivenTypes, Inference, Literal, MAX_PARTS, Type, Value, check, wire,
};
use crate::os::message::Inbox;

/// Checks that a literal is refused with a span inside it, or survives being shown and reread.
pub fn literal(text: &str) {
    let given = GivenTypes::read([("m", "pub enum E<T> { A, B(T), C { x: Box<Self> } }")]);
    if let Err(problem) = CallLiteral::parse(text, &given) {
        assert!(text.get(problem.span).is_some());
    }
    let parsed = Literal::parse(text).and_then(|literal| {
        let mut inference = Inference::new(&given);
        inference.observe(&Type::Param("T".into()), &literal);
        let ty = inference.argument("T");
        Ok((check(&literal, &ty, &given)?, ty))
    });
    match parsed {
        Err(problem) => assert!(text.get(problem.span).is_some()),
        Ok((value, ty)) => {
            let again =
                Literal::parse(&value.to_string()).and_then(|literal| check(&literal, &ty, &given));
            assert_eq!(again.ok(), Some(value));
        }
    }
}

/// Checks that a worker's bytes are refused, or give a value that survives encoding and decoding.
pub fn wire(bytes: &[u8]) {
    let decode = |bytes: &[u8]| wire::decode(bytes, &mut { MAX_PARTS });
    if let Ok(value) = decode(bytes) {
        assert!(!value.to_string().contains(char::is_control));
        assert_eq!(decode(&wire::encode(std::slice::from_ref::<Value>(&value))), Ok(value));
    }
    let mut inbox = Inbox::default();
    for piece in bytes.chunks(7) {
        inbox.add(piece);
        while let Ok(Some(message)) = inbox.take() {
            assert!(message.payload.len() < bytes.len());
        }
    }
}

/// Checks that repair keeps every line in its place, wherever the compiler's errors are.
pub fn repair(source: &str) {
    let mut repairs = Repairs::new(source);
    let cause = Cause { kind: FaultKind::CompileError, message: Message::default() };
    repairs.take_out_unbalanced(|_| cause.clone());
    for offset in [3, 2, 3, 7, 1].map(|part| source.len() / part) {
        repairs.take_out(&[PlacedError::at(offset, cause.clone())]);
        let text = repairs.text();
        assert_eq!(text.matches('\n').count(), source.matches('\n').count());
        assert!(!text.contains('\u{fffd}') || source.contains('\u{fffd}'));
    }
}

#[cfg(test)]
mod tests {
    fn random_texts(pieces: &'static str) -> impl Iterator<Item = String> {
        let (pieces, mut random) = (Vec::from_iter(pieces.split('|')), fastrand::Rng::with_seed(1));
        (0..5000).map(move |_| {
            (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect()
        })
    }

    #[test]
    fn jumbled_literals_are_read_or_refused() {
        random_texts("[|]|(|)|{|}|,|:|;|-|1|2.5|0x|u8|'|\"|\\|é|r#|b|Some|None|E::A|B(|C{x:|vec!|f::<|>|&|.into()| ")
            .for_each(|text| super::literal(&text));
    }

    #[test]
    fn jumbled_source_can_be_repaired() {
        random_texts(
            "\nfn f()|\npub |use a::|impl |mod m|const |#|!|[|]|(|)|{|{|}|}|,|;|\"|/*|é|\n|extern ",
        )
        .for_each(|text| super::repair(&text));
    }

    #[test]
    fn random_bytes_are_decoded_or_refused() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            super::wire(&Vec::from_iter(
                (0..random.usize(..20))
                    .map(|_| if random.u8(..10) == 0 { random.u8(..) } else { random.u8(..12) }),
            ));
        }
    }
}
