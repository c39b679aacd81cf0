//! A throwaway certificate authority for mutual TLS.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result};
use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, SanType};
use remit_demo::envoy::MutualTls;
use tempfile::TempDir;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

pub(super) const SERVER_NAME: &str = "proxy.test";

pub(super) struct Pki {
    authority: CertifiedIssuer<'static, KeyPair>,
    folder: TempDir,
}

impl Pki {
    pub fn new() -> Result<Self> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "Test authority");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Ok(Self { authority: CertifiedIssuer::self_signed(params, KeyPair::generate()?)?, folder: TempDir::new()? })
    }

    pub fn listener_files(&self) -> Result<MutualTls> {
        let (certificate, key) = self.issue(SanType::DnsName(SERVER_NAME.try_into()?))?;
        let write = |name, pem: String| {
            let path = self.folder.path().join(name);
            fs::write(&path, pem).map(|()| path)
        };
        Ok(MutualTls {
            certificate: write("certificate.pem", certificate.pem())?,
            key: write("key.pem", key.serialize_pem())?,
            authority: write("authority.pem", self.authority.pem())?,
        })
    }

    pub fn connector(&self, spiffe_id: Option<&str>) -> Result<TlsConnector> {
        let spiffe_id = spiffe_id.context("this proxy wants a certificate; use Request::certified_as")?;
        let (certificate, key) = self.issue(SanType::URI(spiffe_id.try_into()?))?;
        let mut roots = RootCertStore::empty();
        roots.add(self.authority.der().clone())?;
        #[expect(deprecated, reason = "a loopback test needs no post-quantum key exchange, and ring builds quickly")]
        let config = ClientConfig::builder()
            .with_root_certificates(roots)
            .with_client_auth_cert(vec![certificate.into()], PrivateKeyDer::Pkcs8(key.serialize_der().into()))?;
        Ok(Arc::new(config).into())
    }

    fn issue(&self, name: SanType) -> Result<(Certificate, KeyPair)> {
        let mut params = CertificateParams::default();
        params.subject_alt_names.push(name);
        let key = KeyPair::generate()?;
        Ok((params.signed_by(&key, &self.authority)?, key))
    }
}
