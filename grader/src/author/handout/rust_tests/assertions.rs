// The tests above compare as the grader does, with the help of these.

fn assert_same_elements<T: PartialEq + Debug>(
    actual: impl IntoIterator<Item = T>,
    expected: impl IntoIterator<Item = T>,
) {
    let (mut missing, mut extra) = (expected.into_iter().collect::<Vec<_>>(), Vec::new());
    for element in actual {
        match missing.iter().position(|it| *it == element) {
            Some(index) => drop(missing.remove(index)),
            None => extra.push(element),
        }
    }
    assert!(
        missing.is_empty() && extra.is_empty(),
        "missing: {:?}\n  extra: {:?}",
        missing,
        extra
    );
}

/// Compares two values as they are printed, and lets their floats differ a little.
fn assert_close(actual: impl Debug, expected: impl Debug, relative: f64, absolute: f64) {
    let (actual, expected) = (format!("{:?}", actual), format!("{:?}", expected));
    let words = |text: &str| {
        text.split(|it| " ,()[]{}".contains(it))
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let is_close = |(a, b): (&String, &String)| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(got), Ok(wanted)) if wanted.is_finite() && b.contains(['.', 'e']) => {
            let scale = if wanted == 0.0 { 1.0 } else { wanted.abs() };
            (got - wanted).abs() <= absolute.max(relative * scale)
        }
        _ => a == b,
    };
    let (a, b) = (words(&actual), words(&expected));
    assert!(
        a.len() == b.len() && a.iter().zip(&b).all(is_close),
        "  actual: {}\nexpected: {}",
        actual,
        expected
    );
}

/// Unlike `#[should_panic]`, this doesn't accept a `todo!()`.
fn assert_panics<T>(call: impl FnOnce() -> T) {
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(call))
        .err()
        .expect("it should have panicked");
    let message = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied());
    assert!(
        !["not yet implemented", "not implemented"]
            .iter()
            .any(|it| message.unwrap_or("").starts_with(it))
    );
}

fn with_stack(bytes: usize, test: fn()) {
    let thread = std::thread::Builder::new()
        .stack_size(bytes)
        .spawn(test)
        .unwrap();
    thread
        .join()
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}
