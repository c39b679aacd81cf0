//! Reading the system's passwords, or the cloud's credentials for this machine.

use super::FETCHES;
use crate::floor::Rule;
use crate::floor::sign::Sign::{Metadata, Reads, ReadsAll, Runs, Says};

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "secrets.password-store",
        reason: "it reads the system's password store",
        signs: &[
            Reads(&[
                "/etc/shadow", "/etc/shadow-", "/etc/shadow.bak", "/etc/gshadow", "/etc/gshadow-", "/etc/master.passwd",
                "/etc/spwd.db", "/etc/security/opasswd", "/var/backups/shadow*", "/var/backups/gshadow*",
                "/var/db/dslocal/**", "/var/db/shadow/**", "/var/db/systemkey", "/library/keychains/**",
                "~/library/keychains/**", "~/.local/share/keyrings/**", "~/.local/share/kwalletd/**",
                "/windows/system32/config/sam", "/windows/system32/config/security", "/windows/system32/config/system",
                "/windows/repair/sam", "/windows/ntds/**",
            ]),
            ReadsAll(&["/etc", "/windows/system32/config"]),
            Runs(&["getent"], &[&["shadow", "gshadow"]]),
            Runs(&["security"], &[&["dump-keychain", "export"]]),
            Runs(&["security"], &[&["find-generic-password", "find-internet-password"], &["-w*", "-g*"]]),
            Runs(&["secret-tool"], &[&["lookup", "search"]]),
            Runs(&["dscl"], &[&["*shadowhashdata"]]),
            Runs(&["reg"], &[&["save", "export"], &["*sam", "*security", r"hklm\system", "hklmsystem"]]),
        ],
        refuses: &["cat /etc/shadow", "grep root < /etc/sha*", "tar czf x.tgz /etc", "getent shadow", "security dump-keychain -d"],
        passes: &["cat /etc/passwd", "ls -l /etc/shadow", "grep -r listen /etc/nginx", "cat src/shadow", "grep /etc/shadow notes.md"],
    },
    Rule {
        id: "secrets.cloud-metadata",
        reason: "it contacts the metadata service that hands out this machine's cloud credentials",
        signs: &[
            Metadata,
            // ECS gives the rest of this URL in a variable, which leaves the host unresolved.
            Runs(&["curl", "wget"], &[&["http://169.254.170.2\u{fffd}*", "169.254.170.2\u{fffd}*"]]),
            Runs(&["ec2-metadata", "ec2metadata"], &[]),
            Says(&[FETCHES, &["//169.254.169.254", "//169.254.170.2", "//metadata.google.internal"]]),
        ],
        refuses: &["curl http://169.254.169.254/latest/meta-data/", "wget -qO- http://2852039166/", "curl metadata.google.internal"],
        passes: &["curl https://example.com/metadata", "grep -r 169.254.169.254 src", "cargo metadata"],
    },
];
