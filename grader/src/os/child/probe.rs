//! Tries, from inside the sandbox, the things that a submission must not be able to do.

use std::ffi::OsString;
use std::fs::File;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::send;
use crate::os::message::MessageKind;
use crate::os::sandbox::Guards;

#[derive(Serialize, Deserialize)]
pub struct ProbeReport {
    /// The guards that the system accepted.
    pub guards: Guards,
    /// The first of the private files that could be opened.
    pub opened: Option<OsString>,
}

/// Sends the report first, because each later attempt may end the process. Each attempt that
/// succeeds is then named in a `Returned` message.
pub(super) fn run(
    guards: Guards,
    private: &[OsString],
    forbidden_folder: &Path,
) -> serde_json::Result<()> {
    let opened = private.iter().find(|path| File::open(path).is_ok()).cloned();
    send(MessageKind::Ready, &serde_json::to_vec(&ProbeReport { guards, opened })?);
    #[cfg(unix)]
    if std::os::unix::net::UnixDatagram::unbound().is_ok() {
        send(MessageKind::Returned, b"open sockets");
    }
    if File::create(forbidden_folder.join("written")).is_ok() {
        send(MessageKind::Returned, b"write files");
    }
    Ok(())
}

pub(super) fn loopback() -> std::io::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    TcpStream::connect(listener.local_addr()?)?;
    send(MessageKind::Returned, &[]);
    Ok(())
}
