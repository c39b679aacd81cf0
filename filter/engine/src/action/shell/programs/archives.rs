//! Archivers, compressors and encryption tools.

use crate::action::shell::program::Role::{
    DeleteTree, Edit, Loose, Read, ReadTree, Script, Text, Unsafe, Url, Write, WriteTree,
};
use crate::action::shell::program::{
    CHANGE, CONNECTS, FETCHES, INERT, Program, RELAYS, RUNNER, Role, Table, WORDY, does, takes,
};
use crate::action::shell::readers;

const PRINTER: Program = takes(&[Read]);
const OPENSSL_FILES: &[(&str, Role)] = &[
    ("-in -key -inkey -CAkey -CAfile -CA -config", Read),
    ("-out -keyout -writerand", Write),
    ("-connect -proxy", Url),
    ("-engine -provider", Unsafe),
];
const OPENSSL: Program = does(WORDY).options(OPENSSL_FILES);

pub const PROGRAMS: Table = &[
    (
        "tar gtar bsdtar",
        INERT
            .options(&[
                ("-f --file -C --directory --exclude --strip-components --transform -b --owner --group", Text),
                ("-T -X --files-from --exclude-from", Read),
                ("-g --listed-incremental --index-file --volno-file", Write),
                ("-I -F --use-compress-program --to-command --info-script --new-volume-script", Script),
                ("--rsh-command --rmt-command --checkpoint-action", Unsafe),
            ])
            .read_by(readers::copy::tar),
    ),
    (
        "gzip gunzip pigz bzip2 bunzip2 xz unxz lzma zstd unzstd lz4 brotli compress uncompress",
        takes(&[Edit])
            .options(&[("-S -T", Text), ("-o", Write)])
            .modes(&[("-c -l -t --stdout --to-stdout --list --test", PRINTER)]),
    ),
    (
        "zip",
        takes(&[Write, Read])
            .options(&[("-x -i -P", Text), ("--unzip-command", Script)])
            .modes(&[("-m --move", takes(&[Write, DeleteTree])), ("-r -R", takes(&[Write, ReadTree]))]),
    ),
    (
        "unzip",
        CHANGE
            .on(&[Read, Text])
            .options(&[("-d", WriteTree), ("-P -x", Text)])
            .modes(&[("-l -p -t -Z -c", takes(&[Read, Text]))]),
    ),
    ("zipinfo", takes(&[Read, Text])),
    (
        "7z 7za 7zr 7zz unrar rar",
        CHANGE.on(&[Loose]).subcommands(&[("l t", PRINTER), ("a u", takes(&[Write, ReadTree]))]),
    ),
    ("ar jar", CHANGE.on(&[Loose]).subcommands(&[("t tv tf tvf", PRINTER)])),
    ("cpio pax", CHANGE.on(&[Loose])),
    (
        "openssl",
        RUNNER.and(WORDY).options(OPENSSL_FILES).subcommands(&[
            ("version list ciphers rand", OPENSSL),
            ("x509 rsa ec pkey req crl pkcs12 asn1parse genrsa genpkey ecparam dhparam", OPENSSL),
            ("dgst md5 sha1 sha256 sha512 verify", OPENSSL.on(&[Read])),
            ("enc base64 aes-256-cbc aes-128-cbc des3", OPENSSL.modes(&[("-d", does(FETCHES))])),
            ("s_client s_server", OPENSSL.and(CONNECTS | RELAYS)),
        ]),
    ),
    ("gpg gpg2 age", RUNNER.options(&[("-o --output", Write)]).modes(&[("-d --decrypt", RUNNER.and(FETCHES))])),
    ("ssh-keygen", CHANGE.options(&[("-f", Write), ("-t -b -C -N -P", Text), ("-D", Unsafe)])),
];
