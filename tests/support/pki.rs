//! A throwaway certificate authority, with files for a server and a client.

use std::time::{Duration, SystemTime};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::TempDir;

/// Holds `ca.pem`, `server.pem`, `server.key`, `client.pem`, `client.key` and `tokens`.
pub struct Pki(TempDir);

pub const TOKENS: [&str; 2] = ["old-s3cret", "new-s3cret"];

impl Pki {
    pub fn new() -> Self {
        Self::expiring(SystemTime::now() + Duration::from_hours(365 * 24))
    }

    pub fn expiring(expiry: SystemTime) -> Self {
        let pki = Self(TempDir::new().unwrap());
        let mut parameters = CertificateParams::default();
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.distinguished_name.push(DnType::CommonName, "test authority");
        let authority = CertifiedIssuer::self_signed(parameters, KeyPair::generate().unwrap()).unwrap();
        pki.write("ca.pem", &authority.pem());
        for holder in ["server", "client"] {
            let key = KeyPair::generate().unwrap();
            let mut parameters = CertificateParams::new(["localhost".into(), "127.0.0.1".into()]).unwrap();
            parameters.not_after = expiry.into();
            pki.write(&format!("{holder}.pem"), &parameters.signed_by(&key, &authority).unwrap().pem());
            pki.write(&format!("{holder}.key"), &key.serialize_pem());
        }
        pki.write("tokens", &format!("\u{feff}{}\r\n\r\n  {}\r\n", TOKENS[0], TOKENS[1]));
        pki
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// By renaming, so that no reader sees half of it.
    pub fn replace(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path("new"), content).unwrap();
        std::fs::rename(self.path("new"), self.path(name)).unwrap();
    }

    pub fn write(&self, name: &str, content: &str) -> String {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }
}
