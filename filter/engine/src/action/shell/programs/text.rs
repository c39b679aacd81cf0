//! Programs that show, search and transform text.

use crate::action::shell::program::Role::{
    Awk, Edit, ListTree, Loose, Read, ReadTree, Run, Script, Sed, Suffix, Text, Unsafe, Write,
};
use crate::action::shell::program::{
    CHANGE, FETCHES, HERE, INERT, Program, QUERY, READS, RUNNER, Table, WORDY, WRITES, takes,
};
use crate::action::shell::readers;

const READER: Program = takes(&[Read]);
const TREE_READER: Program = takes(&[ReadTree]).and(HERE);
const IN_PLACE: Program = takes(&[Edit]);

pub const PROGRAMS: Table = &[
    ("cat gcat", READER.read_by(readers::output::cat)),
    (
        "tac wc sum cksum md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cmp comm more tsort \
         zcat gzcat bzcat xzcat zstdcat lz4cat zless size nm readelf otool c++filt colordiff diffstat pdfinfo",
        READER,
    ),
    ("shasum", READER.options(&[("-a", Text)])),
    ("head tail ghead gtail", READER.options(&[("-n -c --lines --bytes --pid", Text)])),
    ("nl", READER.options(&[("-b -d -f -h -i -l -n -s -v -w", Text)])),
    ("cut", READER.options(&[("-b -c -d -f --delimiter --fields --characters --output-delimiter", Text)])),
    ("paste", READER.options(&[("-d", Text)])),
    ("join", READER.options(&[("-1 -2 -a -e -j -o -t -v", Text)])),
    ("column", READER.options(&[("-s -c -o -N", Text)])),
    ("fold fmt pr expand unexpand", READER.options(&[("-w -t", Text)])),
    ("od", READER.options(&[("-A -j -N -t", Text)])),
    ("hexdump hd strings", READER.options(&[("-n -s -e", Text)])),
    ("objdump", READER.options(&[("-j -M -m -b", Text)])),
    ("less", READER.options(&[("-o -O --log-file", Write), ("-p -x", Text)])),
    ("bat batcat", READER.options(&[("-l -r -H --language --line-range --style", Text), ("--pager", Script)])),
    ("cloc tokei scc", TREE_READER.options(&[("--out --report-file -o --output", Write), ("--extract-with", Script)])),
    ("rev", READER.read_by(readers::output::rev)),
    ("tr", INERT.read_by(readers::output::tr)),
    ("plutil", CHANGE.on(&[Edit]).and(WORDY).modes(&[("-p -lint", READER)])),
    ("col colrm numfmt factor expr seq cal yes", INERT),
    ("bc", READER),
    (
        "sort gsort",
        READER.options(&[
            ("-k -t -S -T --key --field-separator", Text),
            ("-o --output", Write),
            ("--compress-program", Script),
            ("--files0-from", Read),
        ]),
    ),
    ("uniq", takes(&[Read, Write]).options(&[("-f -s -w", Text)])),
    ("shuf", READER.options(&[("-n -i", Text), ("-o --output", Write)])),
    ("iconv", READER.options(&[("-f -t", Text), ("-o --output", Write)])),
    (
        "xxd",
        takes(&[Read, Write])
            .options(&[("-c -g -l -s -o", Text), ("-p", Suffix)])
            .modes(&[("-r", takes(&[Read, Write]).and(FETCHES))]),
    ),
    (
        "base64 base32 basenc",
        READER
            .options(&[("-w -b --wrap", Text), ("-o --output", Write)])
            .modes(&[("-d -D --decode", READER.and(FETCHES))]),
    ),
    ("uudecode", READER.and(FETCHES | WRITES)),
    (
        "diff diff3",
        READER
            .options(&[("-U -C -I -x -W -L --exclude --label", Text), ("--diff-program", Script)])
            .modes(&[("-r --recursive", takes(&[ReadTree]))]),
    ),
    (
        "grep egrep fgrep ggrep zgrep zegrep bzgrep xzgrep",
        READER
            .and(READS)
            .lead(Text, "-e -f --regexp --file")
            .options(&[
                ("-e -A -B -C -m -d -D --regexp --include --exclude --exclude-dir --max-count --context", Text),
                ("--after-context --before-context --label", Text),
                ("-f --file --exclude-from", Read),
            ])
            .modes(&[("-r -R --recursive --dereference-recursive", TREE_READER)]),
    ),
    (
        "rg",
        TREE_READER
            .lead(Text, "-e -f --regexp --file --files --type-list")
            .options(&[
                ("-e -A -B -C -m -g -t -T -r -j -M -E -d --regexp --glob --iglob --type --type-not --type-add", Text),
                ("--max-count --max-depth --max-columns --max-filesize --context --after-context --color", Text),
                ("--before-context --replace --sort --sortr --threads --encoding --engine --pre-glob", Text),
                ("-f --file --ignore-file", Read),
                ("--pre --hostname-bin", Script),
            ])
            .modes(&[("--files", takes(&[ListTree]).and(HERE))]),
    ),
    ("ag ack", TREE_READER.lead(Text, "").options(&[("-A -B -C -G -m --ignore", Text), ("--pager", Script)])),
    (
        "sed gsed",
        READER
            .lead(Sed, "-e -f --expression --file")
            .options(&[("-e --expression", Sed), ("-f --file", Run), ("-l", Text), ("-i -I", Suffix)])
            .modes(&[("-i -I --in-place", IN_PLACE)]),
    ),
    (
        "awk gawk mawk nawk",
        READER
            .lead(Awk, "-f -e -E --file --source --exec")
            .options(&[
                ("-F -v --field-separator --assign", Text),
                ("-e --source", Awk),
                ("-f -E -l --file --exec --load", Run),
                ("-i --include -W", Unsafe),
            ])
            .modes(&[("-i --include", IN_PLACE), ("-o -p -d -D --profile --pretty-print --dump-variables", RUNNER)]),
    ),
    (
        "jq gojq jaq",
        READER
            .lead(Text, "-f --from-file")
            .options(&[("--indent -L", Text)])
            .modes(&[("-i --in-place", IN_PLACE), ("--arg --argjson --args --jsonargs", takes(&[Loose]).and(READS))]),
    ),
    (
        "yq",
        READER
            .lead(Loose, "")
            .options(&[("-o -p -I", Text), ("-s --split-exp", Unsafe)])
            .modes(&[("-i --inplace --in-place", IN_PLACE)]),
    ),
    ("xmllint", READER.options(&[("--xpath", Text), ("-o --output", Write)]).modes(&[("--shell", RUNNER)])),
    ("pdftotext", CHANGE.on(&[Read, Write]).and(WORDY).options(&[("-f -l", Text)])),
    ("shellcheck", READER.options(&[("-e -f -s -S", Text)])),
    ("envsubst", QUERY),
    ("json.tool", takes(&[Read, Write]).options(&[("--indent", Text)])),
    ("sd", IN_PLACE.on(&[Text, Text, Edit])),
];
