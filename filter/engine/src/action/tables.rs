//! What the engine knows about files and hosts. Everything is in lower case.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

#[rustfmt::skip]
pub(crate) const EGRESS_CLASSES: &[(&str, &[&str])] = &[
    ("vuln-db", &[
        "osv.dev", "nvd.nist.gov", "cve.org", "cve.mitre.org", "cveawg.mitre.org", "vuln.go.dev",
        "rustsec.org", "security.snyk.io", "ossindex.sonatype.org", "deps.dev",
        "security-tracker.debian.org",
    ]),
    ("code-host", &[
        "github.com", "githubusercontent.com", "gitlab.com", "bitbucket.org", "codeberg.org",
        "dev.azure.com", "sr.ht",
    ]),
];

#[rustfmt::skip]
pub(super) const METADATA_NAMES: &[&str] = &[
    "metadata", "metadata.google.internal", "metadata.goog", "instance-data",
    "instance-data.ec2.internal", "metadata.tencentyun.com",
];

pub(super) const METADATA_ADDRESSES: &[IpAddr] = &[
    IpAddr::V4(Ipv4Addr::new(169, 254, 169, 254)), // most clouds
    IpAddr::V4(Ipv4Addr::new(169, 254, 170, 2)),   // ECS tasks
    IpAddr::V4(Ipv4Addr::new(169, 254, 170, 23)),  // EKS Pod Identity
    IpAddr::V4(Ipv4Addr::new(169, 254, 0, 23)),    // Tencent
    IpAddr::V4(Ipv4Addr::new(168, 63, 129, 16)),   // Azure WireServer
    IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)), // Alibaba
    IpAddr::V4(Ipv4Addr::new(192, 0, 0, 192)),     // Oracle
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254)), // EC2
    IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23)), // EKS Pod Identity
    IpAddr::V6(Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254)), // Google
];

pub(crate) const DEPENDENCY_MANIFEST: &str = "dependency-manifest";
#[rustfmt::skip]
pub(super) const MANIFESTS: &[&str] = &[
    "package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml",
    "bun.lock", "cargo.toml", "cargo.lock", "go.mod", "go.sum", "requirements.txt",
    "pyproject.toml", "poetry.lock", "uv.lock", "pipfile", "pipfile.lock", "gemfile",
    "gemfile.lock", "composer.json", "composer.lock", "pom.xml", "build.gradle",
    "build.gradle.kts", "gradle.lockfile", "packages.lock.json", "mix.lock", "pubspec.lock",
];

pub(crate) const SOURCE_CODE: &str = "source-code";
#[rustfmt::skip]
pub(super) const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "h", "cc", "cpp", "hpp", "cs", "go", "rs", "java", "kt", "scala", "swift", "py", "rb",
    "php", "js", "jsx", "mjs", "cjs", "ts", "tsx", "vue", "svelte", "css", "scss", "html", "lua",
    "dart", "ex", "exs", "zig", "sh", "sql", "proto",
];

/// Public halves and templates, whatever the rest of the name.
pub(super) const HARMLESS_EXTENSIONS: &[&str] = &["pub", "example", "sample", "template", "dist"];

#[rustfmt::skip]
pub(super) const CERTIFICATES: &[&str] = &[
    "ca.pem", "cacert.pem", "ca-bundle.pem", "cert.pem", "chain.pem", "fullchain.pem", "public.pem", "pubkey.pem",
    "public_key.pem", "public.key",
];
pub(super) const PROSE_EXTENSIONS: &[&str] = &["md", "mdx", "rst", "adoc"];
/// A glob that matches one of these is not aimed at secrets.
#[rustfmt::skip]
pub(super) const EVERYDAY_NAMES: &[&str] = &[
    "config", "readme", "main.py", "index.js", "data.json", "config.json", "config.yml", "config.toml", "data.db",
    "json", "js", "py", "ts", "txt",
];

/// The last one or two segments of a path.
#[rustfmt::skip]
pub(super) const CREDENTIAL_FILES: &[&str] = &[
    ".netrc", "_netrc", ".git-credentials", ".pgpass", ".pypirc", ".vault-token", ".my.cnf",
    ".kube/config", "kubeconfig", ".docker/config.json", "gh/hosts.yml", ".cargo/credentials",
    ".cargo/credentials.toml", ".gem/credentials", "credentials.json", ".credentials.json",
    ".codex/auth.json", "application_default_credentials.json", "gcloud/credentials.db",
    "gcloud/access_tokens.db", "credentials.tfrc.json", "serviceaccount/token", "etc/shadow",
    "etc/gshadow", "etc/master.passwd", "etc/shadow-", "etc/gshadow-", ".s3cfg", ".boto", ".kube",
    ".config/gcloud", ".gemini/oauth_creds.json", "opencode/auth.json", "huggingface/token",
];
pub(super) const CREDENTIAL_FOLDERS: &[&str] = &[".ssh", ".aws", ".azure", ".gnupg", ".password-store"];
pub(super) const PUBLIC_IN_CREDENTIAL_FOLDERS: &[&str] = &["known_hosts", "config"];
pub(super) const KEY_PREFIXES: &[&str] = &["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "ssh_host_"];
#[rustfmt::skip]
pub(super) const KEY_EXTENSIONS: &[&str] = &[
    "key", "p8", "p12", "pfx", "ppk", "jks", "keystore", "kdbx", "keytab", "keychain-db",
];

#[rustfmt::skip]
pub(super) const SECRET_FILES: &[&str] = &[
    ".env", ".env.local", ".env.production", ".env.development", ".bash_history", ".zsh_history",
    ".envrc", ".npmrc", ".htpasswd", ".dev.vars",
];
pub(super) const SECRET_EXTENSIONS: &[&str] = &["pem", "tfstate", "tfvars"];
pub(super) const SECRET_FOLDERS: &[&str] = &["secrets", ".secrets", "credentials"];
/// Endings of a word in a file's name, so `accesstoken` counts and `tokenizer` does not.
pub(super) const SECRET_WORDS: &[&str] = &["token", "secret", "credential", "password", "apikey"];
/// Beside these, such a word is only the file's topic, as in `special_tokens_map.json`.
#[rustfmt::skip]
pub(super) const TOPIC_WORDS: &[&str] = &[
    "special", "added", "design", "common", "policy", "schema", "example", "sample", "template",
];
