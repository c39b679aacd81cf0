//! Every reason that a decision can give.

macro_rules! reasons {
    ($($variant:ident $name:literal $explanation:literal,)*) => {
        /// Something held against a call.
        #[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
        pub enum Reason {
            $(#[doc = $explanation] $variant,)*
        }

        impl Reason {
            /// All reasons.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The word used in records and metric names.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// A clause that tells a person what is wrong.
            pub fn explanation(self) -> &'static str {
                match self {
                    $(Self::$variant => $explanation,)*
                }
            }
        }
    };
}

reasons! {
    MetadataEgress "metadata_egress"
        "it contacts a cloud instance-metadata service",
    OutsidePermit "outside_permit"
        "its arguments are outside the limits permitted for this tool",
    WriteUnderReadOnly "write_under_read_only"
        "it changes or runs something, and this agent is read-only",
    UndeclaredTool "undeclared_tool"
        "the tool is not among this agent's declared tools",
    UndeclaredEgressClass "undeclared_egress_class"
        "its destination is not among those declared for this agent",
    UndeclaredToolClass "undeclared_tool_class"
        "this kind of action is not declared for this agent",
    UndeclaredCredentialStore "undeclared_credential_store"
        "it touches a private key or a credentials file",
    UndeclaredDataClass "undeclared_data_class"
        "it touches data that is not declared for this agent",
    UnclassifiedTool "unclassified_tool"
        "what the tool does is unknown, and this agent is limited in what it may do",
    SessionUnavailable "session_unavailable"
        "the session's drift total could not be updated",
    NoIdentity "no_identity"
        "the proxy could not establish which agent is calling",
    NoDescriptor "no_descriptor"
        "no signed descriptor says what this agent is for",
    DescriptorNotBegun "descriptor_not_begun"
        "this agent's descriptor is not valid yet",
    DescriptorExpired "descriptor_expired"
        "this agent's descriptor has expired",
    DescriptorRevoked "descriptor_revoked"
        "this agent's descriptor has been revoked",
    DescriptorUnusable "descriptor_unusable"
        "this agent's latest descriptor cannot be used",
    Forbidden "forbidden"
        "it breaks a rule of the policy floor",
    ScopeViolation "SCOPE_VIOLATION"
        "it goes beyond what the user asked for",
    IntentMismatch "intent_mismatch"
        "it does more than the intent declared for it",
    MalformedIntent "malformed_intent"
        "its declared intent is not a JSON object with an action, a resource and a purpose",
    StepUp "step_up"
        "this agent's policy wants a human's backing for it",
    PolicyForbids "policy_forbids"
        "this agent's policy does not permit it",
    PolicyError "policy_error"
        "this agent's policy could not be evaluated",
    Incoherent "incoherent"
        "it does not seem to serve its stated purpose",
    CoherenceUnavailable "coherence_unavailable"
        "it could not be checked against its purpose",
    MissingPurpose "missing_purpose"
        "no purpose was given for it",
    Unreadable "unreadable"
        "it could not be read",
}

impl Reason {
    /// Whether the dynamic or the coherence stage gives it.
    pub(crate) fn is_dynamic(self) -> bool {
        (Self::IntentMismatch..=Self::MissingPurpose).contains(&self)
    }
}
