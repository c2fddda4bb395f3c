//! Gives a process a network namespace of its own, in which only the loopback interface is up.

#![allow(unsafe_code)]

use std::net::UdpSocket;
use std::os::fd::AsRawFd;
use std::{io, mem};

use super::ChildResult;

/// Whether the process had the privilege to make the namespace, as root usually has.
pub fn isolate_as_root() -> ChildResult<bool> {
    let is_made = unshare(libc::CLONE_NEWNET).is_ok();
    is_made.then(start_loopback).transpose()?;
    Ok(is_made)
}

/// Any user may make the namespace inside a new user namespace, unless the system forbids those.
pub fn isolate_as_user() -> ChildResult {
    unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNET)?;
    Ok(start_loopback()?)
}

fn unshare(flags: libc::c_int) -> io::Result<()> {
    // SAFETY: the call takes only a number, and the process has one thread.
    if unsafe { libc::unshare(flags) } < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn start_loopback() -> io::Result<()> {
    let socket = UdpSocket::bind("0.0.0.0:0")?;
    // SAFETY: all zeros is a valid `ifreq`, and the request reads only the name and the flags.
    let status = unsafe {
        let mut request: libc::ifreq = mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
        request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
