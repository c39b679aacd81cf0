//! Processes, services, schedulers, accounts and disks.

use crate::action::shell::program::Role::{List, Loose, Read, Script, Suffix, Text, Unsafe, Url};
use crate::action::shell::program::{
    CHANGE, DELETES, EXECUTES, GLOBAL, INERT, PERSISTS, Program, QUERY, RAW, RUNNER, Table, WORDY, WRITES, does, takes,
};
use crate::action::shell::readers;

const SCHEDULE: Program = does(WRITES | PERSISTS).on(&[Loose]);
const DISK_WRITER: Program = CHANGE.read_by(readers::system::writes_devices);

pub const PROGRAMS: Table = &[
    (
        "ps pgrep pidof pstree top htop free uptime vmstat iostat mpstat lsof netstat who w last whoami id groups \
         users logname tty uname nproc getconf locale lscpu lsblk lsusb lspci lsmod lsns blkid findmnt \
         getent sw_vers vm_stat system_profiler lsb_release apropos whatis pbpaste uuidgen lsmem",
        QUERY,
    ),
    ("man", QUERY.options(&[("-P --pager", Script), ("-C", Unsafe)]).modes(&[("-H --html", RUNNER)])),
    ("printenv", QUERY.read_by(readers::output::printenv)),
    ("ldd", takes(&[Read])),
    (
        "date gdate",
        INERT
            .options(&[("-d -v --date", Text), ("-r --reference", List), ("-f --file", Read), ("-I", Suffix)])
            .modes(&[("-s --set", CHANGE), ("-j", INERT)])
            .read_by(readers::system::date),
    ),
    ("hostname", QUERY.on(&[Unsafe]).options(&[("-F --file", Unsafe)])),
    ("ss", QUERY.modes(&[("-K --kill -D --diag", CHANGE)])),
    ("fuser", QUERY.modes(&[("-k --kill", RUNNER)])),
    ("dmesg", QUERY.modes(&[("-c -C -D -E -n --clear --read-clear", CHANGE)])),
    ("nvidia-smi", QUERY.and(WORDY).modes(&[("-pm -pl -r -ac -lgc -c -e -f -mig --gpu-reset", CHANGE)])),
    ("sysctl", QUERY.modes(&[("-w -p --write --load --system", CHANGE)]).read_by(readers::system::sysctl)),
    ("ifconfig", QUERY.on(&[Text, Unsafe])),
    ("route arp", QUERY.on(&[Unsafe])),
    (
        "ip",
        RUNNER.and(WORDY).flags("-4 -6 -br -brief -o -s -c -j -d").subcommands(&[(
            "a addr address r route l link n neigh rule",
            CHANGE.subcommands(&[("(none) show list ls get", QUERY)]),
        )]),
    ),
    ("iptables ip6tables", CHANGE.modes(&[("-Z -F", CHANGE), ("-L -S --list --list-rules", QUERY)])),
    ("ufw nft", CHANGE.subcommands(&[("status", QUERY)])),
    ("kill", does(EXECUTES | WORDY).modes(&[("-l -L", INERT)])),
    ("pkill killall renice reboot shutdown halt poweroff modprobe insmod rmmod open xdg-open", RUNNER),
    ("pbcopy xclip logger sync ldconfig", CHANGE),
    (
        "systemctl",
        RUNNER
            .and(GLOBAL)
            .options(&[("-t -p -n -o --type --state --property --lines --output", Text), ("-H --host", Url)])
            .flags("-a -l -q --user --system --no-pager --now --all --failed --quiet --full --no-legend --force")
            .subcommands(&[
                (
                    "(none) status show cat is-active is-enabled is-failed is-system-running list-units \
                     list-unit-files list-timers list-sockets list-dependencies list-jobs get-default",
                    QUERY,
                ),
                ("enable reenable link edit add-wants add-requires", SCHEDULE),
            ]),
    ),
    ("service", RUNNER.modes(&[("--status-all", QUERY)]).read_by(readers::system::service)),
    (
        "journalctl",
        QUERY.modes(&[("--vacuum-size --vacuum-time --vacuum-files --rotate --flush --setup-keys", CHANGE)]),
    ),
    ("timedatectl hostnamectl localectl loginctl", CHANGE.subcommands(&[("(none) status show list-sessions", QUERY)])),
    (
        "launchctl",
        RUNNER.subcommands(&[("list print print-disabled getenv", QUERY), ("load bootstrap enable submit", SCHEDULE)]),
    ),
    (
        "crontab",
        SCHEDULE.on(&[Read]).options(&[("-u", Text)]).modes(&[("-r", does(DELETES)), ("-e", SCHEDULE), ("-l", QUERY)]),
    ),
    ("at batch", SCHEDULE.options(&[("-f", Read)]).modes(&[("-r -d", does(DELETES)), ("-l -c", QUERY)])),
    ("atq", QUERY),
    ("schtasks", RUNNER.and(RAW).read_by(readers::system::schtasks)),
    ("update-rc.d chkconfig rc-update", RUNNER.read_by(readers::system::enables)),
    ("defaults", CHANGE.subcommands(&[("read read-type domains find", QUERY)])),
    (
        "useradd usermod userdel adduser deluser groupadd groupmod groupdel addgroup passwd chpasswd chsh gpasswd",
        CHANGE,
    ),
    ("mount", QUERY.on(&[Unsafe]).options(&[("-t", Text), ("-o -L -U", Unsafe)]).modes(&[("-a --all", CHANGE)])),
    ("umount swapon swapoff losetup fsck e2fsck resize2fs tune2fs", CHANGE),
    ("mkfs mke2fs mkswap mkdosfs mkntfs newfs newfs_apfs newfs_hfs blkdiscard", DISK_WRITER),
    ("wipefs", DISK_WRITER.modes(&[("-n --no-act", QUERY)])),
    ("fdisk sfdisk cfdisk gdisk", DISK_WRITER.modes(&[("-l --list", QUERY)])),
    ("sgdisk", DISK_WRITER.modes(&[("-Z -z -o -d -n --zap-all --zap --clear", DISK_WRITER), ("-p --print", QUERY)])),
    ("parted", QUERY.read_by(readers::system::parted)),
    ("diskutil", RUNNER.subcommands(&[("list info", QUERY)])),
];
