//! Asking a program about itself.

/// Given as the only word, these make a program print facts about itself.
pub const ABOUT_ITSELF: &[(&str, &str)] = &[
    ("-v", "node npm pnpm yarn bun ruby perl php tsc docker gcc g++ clang make git lua mvn gradle"),
    ("-V", "python python2 python3 pip pip3 cargo rustc ssh tmux uv"),
    ("-version", "java javac ffmpeg xcodebuild kotlinc scala"),
    ("-vV", "rustc cargo"),
    ("--list", "cargo"),
    ("-m -i --ini", "php"),
    ("--info --list-sdks --list-runtimes", "dotnet"),
    ("-showsdks", "xcodebuild"),
    ("-p --print-path", "xcode-select"),
    ("/all", "ipconfig"),
];
