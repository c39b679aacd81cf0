//! Package managers and build tools. Installing runs the package's own scripts.

use crate::action::shell::program::Role::{
    Code, Command, Folder, Read, ReadTree, Script, Text, Unsafe, Url, Write, WriteTree,
};
use crate::action::shell::program::{
    CHANGE, DELETES, EXECUTES, GLOBAL, PERSISTS, Program, QUERY, REMOTE_QUERY, REMOTE_RUNNER, RUNNER, Table, WORDY,
    WRITES, does, takes,
};
use crate::action::shell::readers;

const INSTALL: Program = REMOTE_RUNNER.and(WRITES);
const REMOVE: Program = RUNNER.and(DELETES);
const SETTINGS: Program = CHANGE.subcommands(&[("get list ls show dir", QUERY)]);
/// It downloads a package if need be, and runs a command from it.
const LAUNCH: Program = does(EXECUTES)
    .on(&[Command])
    .options(&[
        ("-p -w -n --package --workspace --with --from --python --extra --group --project --name --env-file", Text),
        ("-c --call", Script),
        ("--directory", Folder),
    ])
    .flags("-y -q -m --yes --no --no-install --quiet --frozen --locked --no-sync --no-project --all-extras --dev");
const PIP: Program = RUNNER.flags("-q -v --quiet --no-cache-dir --disable-pip-version-check").subcommands(&[
    ("list show freeze check inspect tree debug", QUERY.options(&[("--log", Write), ("--python", Unsafe)])),
    ("index search", REMOTE_QUERY),
    ("install download wheel sync compile", INSTALL.options(&[("-r -c --requirement", Read), ("-i --index-url", Url)])),
    ("uninstall", REMOVE),
    ("config cache", SETTINGS),
]);

pub const PROGRAMS: Table = &[
    (
        "npm pnpm yarn bun",
        RUNNER
            .options(&[("--prefix -C --dir --cwd", Folder), ("--filter -F --workspace", Text), ("-e --eval", Code)])
            .flags("-g -r -s -w --global --silent --recursive")
            .subcommands(&[
                ("ls list ll why explain root prefix", QUERY),
                ("view info show search outdated ping whoami", REMOTE_QUERY.options(&[("--registry", Url)])),
                ("audit", REMOTE_QUERY.on(&[Unsafe]).modes(&[("--fix", INSTALL)])),
                ("install i ci add update up upgrade dedupe create publish unpublish", INSTALL),
                ("uninstall remove rm prune", REMOVE),
                ("config pkg", SETTINGS),
                ("exec x dlx", LAUNCH),
            ]),
    ),
    ("npx pnpx bunx uvx", LAUNCH),
    ("pip", PIP),
    (
        "uv poetry pipenv pdm hatch pipx rye pixi",
        RUNNER.flags("-q -v --quiet").options(&[("--directory -C", Folder), ("--project", Text)]).subcommands(&[
            ("run", LAUNCH),
            ("pip", PIP),
            ("show list graph", QUERY),
            ("add install sync lock update upgrade publish", INSTALL),
            ("remove uninstall", REMOVE),
            ("python tool env", RUNNER.subcommands(&[("list find dir info", QUERY), ("run", LAUNCH)])),
        ]),
    ),
    (
        "conda mamba micromamba",
        RUNNER.subcommands(&[
            ("list info", QUERY),
            ("search", REMOTE_QUERY),
            ("install create update", INSTALL),
            ("env", INSTALL.subcommands(&[("list", QUERY)])),
            ("run", LAUNCH),
        ]),
    ),
    (
        "cargo",
        RUNNER.subcommands(&[
            ("version locate-project pkgid verify-project read-manifest", QUERY),
            ("tree metadata", QUERY.options(&[("--config -Z", Unsafe)])),
            ("search info", REMOTE_QUERY),
            ("build check test run bench clippy fmt doc clean new init", RUNNER),
            ("install add update fetch publish", INSTALL),
        ]),
    ),
    (
        "go",
        RUNNER.subcommands(&[
            ("version doc list", QUERY.and(WORDY).options(&[("-toolexec -exec -mod", Unsafe)])),
            ("env", QUERY.modes(&[("-w -u", CHANGE)])),
            ("get install", INSTALL),
            ("mod", INSTALL.subcommands(&[("graph why verify", QUERY)])),
        ]),
    ),
    ("gofmt", takes(&[ReadTree]).modes(&[("-w", takes(&[WriteTree]))])),
    ("bundle composer", RUNNER.subcommands(&[("exec", LAUNCH), ("install update add require", INSTALL)])),
    (
        "gem",
        RUNNER.subcommands(&[("list env environment info which contents", QUERY), ("install update push", INSTALL)]),
    ),
    (
        "apt apt-get aptitude dnf yum zypper apk brew port snap flatpak choco winget",
        INSTALL.flags("-y -q --yes --quiet --no-cache").options(&[("-o -c", Unsafe)]).and(GLOBAL).subcommands(&[
            ("list ls show info search policy depends deps leaves outdated provides repolist", QUERY),
            ("remove purge autoremove uninstall erase del", REMOVE),
            ("services", RUNNER.subcommands(&[("(none) list info", QUERY), ("start", RUNNER.and(PERSISTS))])),
        ]),
    ),
    ("apt-cache dpkg-query pkg-config", QUERY),
    (
        "dpkg",
        RUNNER.options(&[("--pre-invoke --post-invoke", Script)]).modes(&[(
            "-l -L -s -S --list --listfiles --status --search --get-selections --print-architecture",
            QUERY,
        )]),
    ),
    ("rpm", RUNNER.options(&[("--pipe -E --eval -D --define", Unsafe)]).modes(&[("-q --query", QUERY)])),
    ("pacman", INSTALL.modes(&[("-Q --query", QUERY)])),
    (
        "rustup nvm pyenv rbenv asdf mise fnm volta",
        RUNNER.subcommands(&[
            ("show ls list current versions version which", QUERY),
            ("install update", INSTALL),
            ("toolchain target component", RUNNER.subcommands(&[("list", QUERY)])),
            ("exec x run", RUNNER.read_by(readers::wrapper::trailing)),
        ]),
    ),
    ("gcc g++ cc c++ clang clang++ rustc ld as gfortran nvcc", RUNNER.and(WORDY).options(&[("-o", Write)])),
    (
        "make gmake cmake ninja meson bazel mvn gradle ant sbt just javac swift swiftc xcodebuild zig ghc \
         tsc eslint prettier biome jest vitest mocha playwright webpack vite turbo esbuild pytest py.test tox nox \
         mypy pyright ruff black isort flake8 pylint coverage sphinx-build pre-commit virtualenv rake rspec rubocop \
         rustfmt golangci-lint protoc jupyter gdb lldb valgrind ffmpeg pandoc claude codex gemini code",
        RUNNER,
    ),
];
