//! Sends a file to the course's submit server.

pub mod receipt;

use std::net::IpAddr;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use ureq::http::{StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Timeout};

use self::receipt::{Receipt, Refusal};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::text::percent_encoded;

const MAX_CONNECT_TIME: Duration = Duration::from_secs(20);
const MAX_REQUEST_TIME: Duration = Duration::from_secs(360);
const ADVICE_IF_UNSURE: &str = "look at your history in the browser, or send it again";

pub struct Server {
    /// The address has no `/` at its end.
    pub address: String,
    uri: Uri,
}

pub struct OutgoingFile {
    pub assignment: String,
    pub file_name: String,
    pub content: Vec<u8>,
}

pub struct Credentials {
    pub account: String,
    pub password: String,
}

impl Server {
    /// Parses an address. Without a scheme it gets HTTPS, or plain HTTP if it is this machine's.
    pub fn at(address: &str) -> Result<Self> {
        let address = address.trim();
        if !address.contains("://") {
            let plain = Self::at(&format!("http://{address}"))?;
            return if plain.is_this_machine() {
                Ok(plain)
            } else {
                Self::at(&format!("https://{address}"))
            };
        }
        let is_valid = |uri: &Uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.host().is_some_and(|host| !host.is_empty())
                && !address.contains(['@', '?', '#'])
        };
        let uri = address.parse().ok().filter(is_valid).ok_or_else(|| {
            Error::Unusable("the server's address should be like https://submit.example.edu".into())
        })?;
        Ok(Self { address: address.trim_end_matches('/').to_owned(), uri })
    }

    fn is_this_machine(&self) -> bool {
        let host = self.uri.host().unwrap_or_default().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    }

    /// Tells whether a password would cross a network unencrypted.
    pub fn is_in_the_clear(&self) -> bool {
        self.uri.scheme_str() == Some("http") && !self.is_this_machine()
    }

    fn agent(&self) -> Agent {
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        #[cfg(unix)]
        #[allow(
            deprecated,
            reason = "it lacks only post-quantum key exchange, and students would wait much longer for the other provider to build"
        )]
        let tls =
            tls.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
        #[cfg(windows)]
        let tls = tls.provider(ureq::tls::TlsProvider::NativeTls);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .http_status_as_error(false)
            // A redirect would send the password to an address that the student didn't choose.
            .max_redirects(0)
            .timeout_connect(Some(MAX_CONNECT_TIME))
            .timeout_global(Some(MAX_REQUEST_TIME));
        if self.is_this_machine() { config.proxy(None) } else { config }.build().into()
    }

    pub fn send(&self, outgoing: &OutgoingFile, credentials: &Credentials) -> Result<Receipt> {
        let [assignment, file] =
            [&outgoing.assignment, &outgoing.file_name].map(|it| percent_encoded(it));
        let address = &self.address;
        let secret =
            BASE64_STANDARD.encode(format!("{}:{}", credentials.account, credentials.password));
        let request = self
            .agent()
            .post(format!("{address}/api/v1/assignments/{assignment}/submissions?file={file}"))
            .header("Authorization", format!("Basic {secret}"));
        let mut response = request.send(&outgoing.content).map_err(|cause| self.explain(&cause))?;
        let body = response.body_mut().read_to_vec().map_err(|cause| self.explain(&cause))?;
        let status = response.status();
        if let (StatusCode::CREATED, Ok(receipt)) =
            (status, serde_json::from_slice::<Receipt>(&body))
        {
            if receipt.sha256 != Digest::of_file(&outgoing.content).as_str() {
                return Err(Error::Machine(
                    "the file was changed on its way; send it again".into(),
                ));
            }
            return Ok(receipt);
        }
        let moved = response.headers().get("Location").and_then(|place| place.to_str().ok());
        Err(match (serde_json::from_slice(&body), moved) {
            (Ok(Refusal { error }), _) if status.is_server_error() => Error::Machine(error),
            (Ok(Refusal { error }), _) => Error::Unusable(error),
            (_, Some(place)) => Error::Unusable(format!(
                "{address} has moved to {}; if you trust that, give it as --server",
                place.split("/api/").next().unwrap_or(place)
            )),
            _ if status.is_server_error() => Error::Machine(format!(
                "{address} answers {status}, so the submit server may be down; {ADVICE_IF_UNSURE}"
            )),
            _ => Error::Unusable(format!(
                "{address} answers {status}, and not as a submit server does; check the address"
            )),
        })
    }

    fn explain(&self, cause: &ureq::Error) -> Error {
        use std::io::ErrorKind::{
            ConnectionRefused, HostUnreachable, InvalidData, NetworkUnreachable,
        };
        const ADVICE: &str = "Check the address, your connection, and whether you need the campus VPN. \
                              If the deadline is near, tell the staff now, and keep the file as it is.";
        let address = &self.address;
        let unreachable = |why: &str| format!("can't reach {address}: {why}\n{ADVICE}");
        let text = cause.to_string();
        Error::Machine(match cause {
            ureq::Error::Io(cause) if cause.kind() == ConnectionRefused => {
                unreachable("nothing is listening there")
            }
            ureq::Error::Io(cause)
                if [HostUnreachable, NetworkUnreachable].contains(&cause.kind()) =>
            {
                unreachable("there is no way to it from this network")
            }
            ureq::Error::Timeout(Timeout::Connect) | ureq::Error::ConnectionFailed => {
                unreachable("it doesn't answer")
            }
            _ if matches!(cause, ureq::Error::HostNotFound) || text.contains("lookup address") => {
                unreachable("no machine of that name was found")
            }
            _ if text.to_lowercase().contains("certificate") => format!(
                "the certificate of {address} can't be trusted, so the password was not sent: {text}\n\
                 Check the address and your clock, and tell the staff."
            ),
            ureq::Error::Io(cause) if cause.kind() == InvalidData => {
                unreachable(&format!("no secure connection could be made: {cause}"))
            }
            _ => format!(
                "the connection to {address} broke: {text}\nThe file may have arrived; {ADVICE_IF_UNSURE}"
            ),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_http_to_another_machine_is_in_the_clear() {
        for (written, address, is_in_the_clear) in [
            ("http://submit.example/", "http://submit.example", true),
            ("http://localhost.example", "http://localhost.example", true),
            ("http://192.0.2.1:8330", "http://192.0.2.1:8330", true),
            ("submit.example", "https://submit.example", false),
            ("localhost:8330", "http://localhost:8330", false),
            ("http://127.0.0.1:8330", "http://127.0.0.1:8330", false),
            ("http://[::1]:8330", "http://[::1]:8330", false),
        ] {
            let server = Server::at(written).unwrap();
            assert_eq!(
                (server.address.as_str(), server.is_in_the_clear()),
                (address, is_in_the_clear)
            );
        }
        for wrong in ["", "ftp://submit.example", "http://localhost@submit.example", "two words"] {
            assert!(Server::at(wrong).is_err(), "{wrong}");
        }
    }
}
