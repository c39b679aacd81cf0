//! Variables and settings that change which code a program runs.

/// Their value is a command.
pub const COMMANDS: &str = "PAGER MANPAGER GIT_PAGER GH_PAGER SYSTEMD_PAGER AWS_PAGER PSQL_PAGER BAT_PAGER EDITOR VISUAL \
    GIT_EDITOR GIT_SEQUENCE_EDITOR KUBE_EDITOR GIT_SSH GIT_SSH_COMMAND GIT_EXTERNAL_DIFF GIT_PROXY_COMMAND GIT_ASKPASS \
    SSH_ASKPASS SUDO_ASKPASS BROWSER GH_BROWSER PROMPT_COMMAND RSYNC_RSH KUBECTL_EXTERNAL_DIFF";

/// Commands that only show their input.
pub const PLAIN_COMMANDS: &str = "cat less more true false :";

/// They choose programs, libraries, start-up files or hidden options.
pub const LOADERS: &str = "PATH HOME ENV BASH_ENV SHELL SHELLOPTS BASHOPTS BASH_CMDS BASH_ALIASES PS4 ZDOTDIR CDPATH \
    GCONV_PATH LOCPATH LESS LESSOPEN LESSCLOSE MANOPT MANROFFOPT AWKPATH AWKLIBPATH GZIP XZ_OPT ZIPOPT UNZIP TAPE \
    PYTHONPATH PYTHONHOME PYTHONSTARTUP PYTHONWARNINGS PYTHONUSERBASE NODE_PATH PERL5OPT PERL5LIB PERLLIB RUBYOPT \
    RUBYLIB KUBECONFIG WGETRC CURL_HOME PSQLRC OPENSSL_CONF SSLKEYLOGFILE RUSTC RUSTUP_TOOLCHAIN GOFLAGS GOTOOLCHAIN";
pub const LOADER_PREFIXES: &[&str] = &["LD_", "DYLD_", "GIT_", "BASH_FUNC_", "npm_config_"];
pub const LOADER_SUFFIXES: &[&str] =
    &["_OPTIONS", "_CONFIG", "_CONFIG_PATH", "_CONFIG_FILE", "_CONFIG_HOME", "_CONFIG_DIR", "_WRAPPER", "_PLUGINS"];

/// Exceptions to the prefixes.
pub const HARMLESS: &str = "GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE \
    GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GIT_COMMITTER_DATE GIT_LFS_SKIP_SMUDGE GIT_CONFIG_NOSYSTEM";

/// Their value is a host that later programs connect to.
pub const DESTINATIONS: &str = "http_proxy https_proxy all_proxy ftp_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY GH_HOST \
    DOCKER_HOST AWS_ENDPOINT_URL";

/// Folders that hold the installed programs. A program from elsewhere could be anything.
pub const SYSTEM_FOLDERS: &str = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /opt/homebrew/bin";
pub const WINDOWS_FOLDERS: &[&str] =
    &[r"c:\windows\system32", r"c:\windows\system32\windowspowershell\v1.0", r"c:\program files\powershell\7"];

/// Starts of git and ssh settings, in lower case, that run nothing.
pub const HARMLESS_SETTINGS: &[&str] = &[
    "advice.",
    "batchmode",
    "color.",
    "column.",
    "commit.gpgsign",
    "connecttimeout",
    "core.abbrev",
    "core.autocrlf",
    "core.filemode",
    "core.quotepath",
    "diff.algorithm",
    "diff.context",
    "diff.mnemonicprefix",
    "diff.noprefix",
    "diff.renames",
    "grep.",
    "i18n.",
    "identitiesonly",
    "init.defaultbranch",
    "log.date",
    "log.decorate",
    "loglevel",
    "safe.directory",
    "serveralive",
    "status.",
    "stricthostkeychecking",
    "user.",
    "userknownhostsfile",
];

/// Ends of the names of settings whose value is a command.
pub const COMMAND_SETTINGS: &[&str] =
    &["command", "pager", "editor", "fsmonitor", "external", "textconv", "askpass", "program"];
