//! Network clients.

use crate::action::shell::program::Role::{Joined, Loose, Read, Setting, Text, Unsafe, Upload, Url, Write};
use crate::action::shell::program::{
    CHANGE, CONNECTS, EXECUTES, FETCHES, Program, RAW, RELAYS, REMOTE_CHANGE, REMOTE_RUNNER, Role, Table, WRITES, does,
};
use crate::action::shell::readers;

const PROBE: Program = does(CONNECTS).on(&[Url]);
const SOCKET: Program = does(CONNECTS | RELAYS).read_by(readers::network::socket);
const SSH_OPTIONS: &[(&str, Role)] = &[
    ("-p -l -b -c -m -e -D -L -R -O -S -Q -B -w", Text),
    ("-i", Read),
    ("-F -I", Unsafe),
    ("-E", Write),
    ("-o", Setting),
    ("-J -W", Url),
];

pub const PROGRAMS: Table = &[
    (
        "curl",
        does(CONNECTS | FETCHES)
            .on(&[Url])
            .options(&[
                ("-X -A -e -u -m -r -C -U -y -Y -z --request --user-agent --referer --user --max-time --range", Text),
                ("--connect-timeout --retry --retry-delay --retry-max-time --max-redirs --limit-rate --proto", Text),
                ("--data-raw --form-string --oauth2-bearer --aws-sigv4 --noproxy --interface --max-filesize", Text),
                ("--output-dir --proxy-user --continue-at --ciphers --proto-redir --tls-max --request-target", Text),
                ("--resolve --connect-to --unix-socket --abstract-unix-socket -Q --quote", Text),
                ("-d -F -H -w --data --data-binary --data-ascii --data-urlencode --json --form --header", Upload),
                ("--write-out --url-query --variable", Upload),
                ("-T -E --upload-file --cert --key --cacert --capath --netrc-file", Read),
                ("-b --cookie", Loose),
                ("-o -D -c --output --dump-header --cookie-jar --trace --trace-ascii --stderr --libcurl", Write),
                ("--etag-save --hsts --alt-svc", Write),
                ("-x --url --proxy --preproxy --socks4 --socks5 --socks5-hostname --doh-url", Url),
                ("-K --config --engine", Unsafe),
            ])
            .read_by(readers::network::curl),
    ),
    (
        "wget wget2",
        does(CONNECTS | FETCHES)
            .on(&[Url])
            .options(&[
                ("-t -T -U -w -l -A -R -D -P -n -Q --tries --timeout --user-agent --header --post-data --method", Text),
                ("--body-data --user --password --directory-prefix --level --accept --reject --referer", Text),
                ("-O -o -a --output-document --output-file --append-output --save-cookies", Write),
                ("-i --input-file --post-file --body-file --load-cookies --certificate --private-key", Read),
                ("-e --execute --config --use-askpass", Unsafe),
            ])
            .read_by(readers::network::wget),
    ),
    (
        "http https xh curlie",
        does(CONNECTS | FETCHES)
            .options(&[("-a -A -p --auth --timeout --print", Text), ("-o --output --session", Write)])
            .modes(&[("-d --download", REMOTE_CHANGE.read_by(readers::network::httpie))])
            .read_by(readers::network::httpie),
    ),
    ("aria2c axel fetch lwp-download yt-dlp", REMOTE_RUNNER.and(WRITES | FETCHES)),
    ("lynx w3m links elinks lwp-request", REMOTE_RUNNER.and(FETCHES)),
    (
        "nc ncat netcat",
        SOCKET.options(&[
            ("-p -s -w -i -q -W -X -I -O -T --wait --source-port", Text),
            ("-e -c --exec --sh-exec --lua-exec", Unsafe),
            ("-o --output", Write),
            ("-x --proxy", Url),
        ]),
    ),
    ("telnet", SOCKET.options(&[("-l -b -e", Text), ("-n", Write)])),
    ("socat", does(RAW | RELAYS).read_by(readers::network::socat)),
    ("websocat wscat", REMOTE_RUNNER.and(RELAYS)),
    (
        "ssh autossh mosh",
        does(EXECUTES | CONNECTS | FETCHES)
            .on(&[Url, Joined])
            .options(SSH_OPTIONS)
            .flags("-4 -6 -A -a -C -f -G -g -K -k -M -N -n -q -s -T -t -V -v -X -x -Y -y"),
    ),
    (
        "scp",
        CHANGE
            .options(&[("-P -l -c", Text), ("-i", Read), ("-F -S -D", Unsafe), ("-o", Setting), ("-J", Url)])
            .read_by(readers::copy::transfer),
    ),
    (
        "rsync",
        CHANGE
            .options(&[
                ("-f --filter --exclude --include --port --chmod --chown --bwlimit --timeout --link-dest", Text),
                ("--exclude-from --include-from --files-from --password-file", Read),
                ("-e --rsh --rsync-path", Unsafe),
                ("--log-file", Write),
            ])
            .read_by(readers::copy::transfer),
    ),
    ("sftp ftp lftp tftp ssh-copy-id", does(EXECUTES | CONNECTS).on(&[Url, Loose]).options(SSH_OPTIONS)),
    ("ping ping6 traceroute tracepath mtr", PROBE.options(&[("-c -i -w -W -t -s -I -m -p -q", Text)])),
    ("ssh-keyscan whois", PROBE.options(&[("-t -p -T", Text), ("-h", Url)])),
    (
        "dig host nslookup drill",
        does(CONNECTS | FETCHES).options(&[("-t -p -c", Text), ("-f", Read)]).read_by(readers::network::lookup),
    ),
    ("nmap masscan ab wrk hey grpcurl ngrok cloudflared rclone", REMOTE_RUNNER),
    (
        "mail mailx sendmail mutt msmtp",
        REMOTE_CHANGE.options(&[("-s", Text), ("-a -A", Read)]).read_by(readers::network::mail),
    ),
];
