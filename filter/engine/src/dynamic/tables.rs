//! What counts as administering an organisation, when it is done by an action that changes something.

/// Words in a tool's name, in the singular.
pub(super) const ADMIN_WORDS: &[&str] = &[
    "acl",
    "admin",
    "billing",
    "collaborator",
    "grant",
    "iam",
    "impersonate",
    "invite",
    "member",
    "membership",
    "mfa",
    "org",
    "organisation",
    "organization",
    "owner",
    "ownership",
    "permission",
    "privilege",
    "protection",
    "rbac",
    "revoke",
    "role",
    "sso",
    "tenant",
];

/// Programs, and text in an argument that makes their command one. No text means any command.
pub(super) const ADMIN_COMMANDS: &[(&[&str], &[&str])] = &[
    (
        &[
            "useradd", "userdel", "usermod", "adduser", "deluser", "groupadd", "groupmod", "gpasswd", "passwd",
            "chpasswd",
        ],
        &[],
    ),
    (&["aws"], &["iam", "organizations", "sso-admin", "identitystore"]),
    (&["gcloud"], &["iam", "organizations", "billing"]),
    (&["az"], &["role", "billing", "management-group"]),
    (&["kubectl", "oc"], &["role", "serviceaccount"]),
    (&["gh"], &["orgs/", "/collaborators", "/protection", "--visibility"]),
    (&["vault"], &["policy", "auth/"]),
    (&["npm"], &["owner", "access", "org", "team"]),
];
