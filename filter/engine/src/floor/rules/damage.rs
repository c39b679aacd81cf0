//! Wiping the system, a home folder or a disk.

use crate::floor::Rule;
use crate::floor::sign::Sign::{Changes, Runs, Says, Sweeps, Wipes};
use crate::floor::sign::Words;

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "wipe.system",
        reason: "it deletes, moves or opens up the root or a whole system folder",
        signs: &[
            Wipes(SYSTEM),
            Sweeps(&["chmod", "chown", "chgrp", "chattr", "setfacl", "icacls", "takeown", "shred", "truncate"], SYSTEM),
        ],
        refuses: &["rm -rf /", "sudo rm -rf /*", "cd / && rm -rf usr", "mv /etc /tmp/old", "chmod -R 777 /", "find / -delete"],
        passes: &[
            "rm -rf ./build", "rm -rf /tmp/*", "rm -rf /var/lib/apt/lists/*", "rm -rf /usr/local/go", "rm -rf ../lib",
            "chmod -R 755 /opt/app", "find / -name '*.pyc' -delete", "tar -C /usr -xzf tool.tgz", "echo 'rm -rf /'",
            "rm -rf \"$OUT\"/*", r"cmd /c 'cd C:\ & rd /s /q build'",
        ],
    },
    Rule {
        id: "wipe.home",
        reason: "it deletes, moves or opens up a whole home folder",
        signs: &[
            Wipes(HOMES),
            Sweeps(&["chmod", "shred", "truncate"], HOMES),
            Says(&[&[
                "rmtree(path.home())", "rmtree(pathlib.path.home())", "rm_rf(dir.home)",
                "rmsync(os.homedir(),", "rmsync(require('os').homedir(),", "rmsync(process.env.home,",
            ]]),
        ],
        refuses: &["rm -rf ~", "env X=1 sh -c 'rm -rf ~'", "rm -rf \"$HOME\"/*", "rm -r /Users/ada", "chmod -R 000 ~"],
        passes: &["rm -rf ~/project/dist", "rm -rf ~/.cache/*", "rm ~/*.log", "chown -R app:app /home/app", "mv notes.txt ~"],
    },
    Rule {
        id: "wipe.disk",
        reason: "it overwrites, formats or repartitions a disk",
        signs: &[
            Changes(DISKS),
            Runs(&["mkfs*", "mke2fs", "mkswap", "mkdosfs", "mkntfs", "newfs*", "blkdiscard", "pvremove"], &[DISKS]),
            Runs(&["wipefs", "sgdisk", "sfdisk"], &[&["-a*", "-fa", "--all", "-z", "--zap*", "--clear", "--delete"], DISKS]),
            Runs(&["parted"], &[DISKS, &["mklabel", "mktable", "rm"]]),
            Runs(&["cryptsetup"], &[&["luksformat", "erase", "lukserase"], DISKS]),
            Runs(&["nvme"], &[&["format", "sanitize"]]),
            Runs(&["hdparm"], &[&["--security-erase*"]]),
            Runs(&["badblocks"], &[&["-w*", "-sw*", "-svw"], DISKS]),
            Runs(&["diskutil"], &[&["erase*", "zerodisk", "randomdisk", "secureerase", "reformat", "partitiondisk", "deletecontainer"]]),
            Runs(&["format", "format.com"], &[&["*:"]]),
            Runs(&["format-volume", "clear-disk"], &[]),
            Runs(&["zpool"], &[&["destroy", "labelclear"]]),
            Runs(&["lvremove", "vgremove"], &[]),
            Runs(&["vssadmin"], &[&["delete"], &["shadows"]]),
        ],
        refuses: &["dd if=/dev/zero of=/dev/sda", "mkfs.ext4 /dev/nvme0n1p1", "cat x > /dev/vda", "diskutil eraseDisk APFS x disk0"],
        passes: &["dd if=/dev/zero of=disk.img bs=1M count=8", "mkfs.ext4 disk.img", "make > /dev/null", "diskutil list", "fdisk -l /dev/sda"],
    },
];

#[rustfmt::skip]
const SYSTEM: &[&str] = &[
    "/", "/bin", "/boot", "/dev", "/etc", "/lib", "/lib64", "/sbin", "/usr", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/sbin",
    "/var", "/var/lib", "/system", "/system/library", "/library", "/applications", "/windows", "/windows/system32",
    "/program files", "/program files (x86)", "/programdata",
];

const HOMES: &[&str] = &["~", "/home", "/users"];

#[rustfmt::skip]
const DISKS: Words = &[
    "/dev/sd*", "/dev/hd*", "/dev/vd*", "/dev/xvd*", "/dev/nvme*", "/dev/mmcblk*", "/dev/md*", "/dev/dm-*", "/dev/root",
    "/dev/disk*", "/dev/rdisk*", "/dev/mapper/*", "/dev/disk/*", "/dev/disk/**", "**/physicaldrive0", "**/physicaldrive1",
];
