# What the commands of PowerShell and cmd do, each as a POSIX command that does the same. Names ignore case.
#
# names       What it is called, aliases included. Wildcards are allowed, and the first entry that fits applies.
# positional  The parameters that arguments without a name fill, in order. The last takes the rest.
# switches    Its parameters that take no value.
# values      Other parameters that it is asked about here, so that their abbreviations are known.
# piped       The parameter that its input fills. Otherwise its input is that of the POSIX command.
# content     The parameter that stands for that input.
# like        The POSIX command. `{A}` is each value of A, `-x={A}` is `-x` before each, and `{A?-x}` is `-x` if A is given.
# cases       Commands that apply instead, each if a parameter is given or, with `=`, starts so.
# action      Something that no POSIX command does. See `Action` in src/shell/windows/table.rs.
# silent      It prints nothing.
# external    For cmd: it is a program, so PowerShell can run it too.

# Parameters that every cmdlet has, other names for parameters, and the parameters that hold paths.
switches: [WhatIf, Confirm, Verbose, Debug, Force, PassThru]
synonyms: { LiteralPath: Path, PSPath: Path, LP: Path, FilePath: Path, DestinationPath: Destination, Type: ItemType, Target: Value,
  Args: ArgumentList, wi: WhatIf, cf: Confirm, vb: Verbose, db: Debug, ea: ErrorAction, ProcessName: Name, CustomMethod: Method }
paths: [Path, Destination, Source, OutFile, InFile, WorkingDirectory]

powershell:
  # Files.
  - { names: [Remove-Item, ri, rm, del, erase, rd, rmdir], positional: Path, piped: Path, switches: Recurse,
      values: [Filter, Include, Exclude], like: "rm {Recurse?-r} -- {Path}" }
  - { names: [Copy-Item, cpi, cp, copy], positional: [Path, Destination], piped: Path, switches: [Recurse, Container],
      values: [Filter, Include, Exclude], like: "cp {Recurse?-r} -- {Path} {Destination}" }
  - { names: [Move-Item, mi, mv, move], positional: [Path, Destination], piped: Path, values: [Filter, Include, Exclude],
      like: "mv -- {Path} {Destination}" }
  - { names: [Rename-Item, rni, ren], positional: [Path, NewName], piped: Path, action: rename }
  - names: [New-Item, ni]
    positional: Path
    values: [ItemType, Value, Name]
    content: Value
    silent: true
    like: touch -- {Path}
    cases:
      - [ItemType=d, "mkdir -p -- {Path}"]
      - [ItemType=s, &link "ln -s -- {Value} {Path}"]
      - [ItemType=j, *link]
      - [ItemType=h, *link]
      - [Value, "tee -- {Path}"]
      - [Force, "truncate -s 0 -- {Path}"]
  - { names: [mkdir, md], positional: Path, values: Name, like: "mkdir -p -- {Path}" }
  - { names: [Get-Content, gc, cat, type, Import-Csv, ipcsv, Import-Clixml, Format-Hex, fhx], positional: Path, piped: Path,
      switches: [Raw, Wait, AsByteStream], like: "cat -- {Path}" }
  - { names: Get-FileHash, positional: [Path, Algorithm], piped: Path, like: "sha256sum -- {Path}" }
  - { names: [Set-Content, Out-File, Export-Csv, epcsv, Export-Clixml], positional: [Path, Value], content: Value, silent: true,
      switches: [Append, NoNewline, NoClobber, AsByteStream, NoTypeInformation], like: "tee {Append?-a} {NoClobber?-a} -- {Path}" }
  - { names: [Add-Content, ac], positional: [Path, Value], content: Value, silent: true, switches: [NoNewline, AsByteStream],
      like: "tee -a -- {Path}" }
  - { names: [Tee-Object, tee], positional: Path, switches: Append, like: "tee {Append?-a} -- {Path}" }
  - { names: [Clear-Content, clc], positional: Path, piped: Path, like: "truncate -s 0 -- {Path}" }
  - { names: [Get-ChildItem, gci, ls, dir], positional: [Path, Filter], piped: Path, values: [Include, Exclude, Depth],
      switches: [Recurse, Name, Directory, File, Hidden, ReadOnly, System, FollowSymlink], action: list }
  - { names: [Get-Item, gi, Resolve-Path, rvpa, Convert-Path, cvpa], positional: Path, piped: Path, action: path }
  - { names: Join-Path, positional: [Path, ChildPath], piped: Path, switches: Resolve, action: join }
  - { names: Test-Path, positional: Path, switches: IsValid, like: "test -e {Path}" }
  - { names: [Select-String, sls], positional: [Pattern, Path], piped: Path, like: "grep {Quiet?-q} -e={Pattern} -- {Path}",
      switches: [Raw, SimpleMatch, CaseSensitive, Quiet, List, NoEmphasis, NotMatch, AllMatches] }
  - { names: Compress-Archive, positional: [Path, Destination], piped: Path, switches: Update, like: "tar -c -f={Destination} -- {Path}" }
  - { names: Expand-Archive, positional: [Path, Destination], piped: Path, like: "tar -x -f={Path} --directory={Destination}" }
  - { names: [Set-Location, sl, cd, chdir], positional: Path, piped: Path, values: ErrorAction, like: "cd {Path}" }
  - { names: [Push-Location, pushd], positional: Path, values: ErrorAction, like: "pushd {Path}" }
  - { names: [Pop-Location, popd], like: popd }
  - { names: [Get-Location, gl, pwd], like: pwd }

  # The network.
  - names: [Invoke-WebRequest, iwr, Invoke-RestMethod, irm, curl, wget]
    positional: Uri
    values: [Method, Body, InFile, OutFile, Headers, Form]
    switches: [UseBasicParsing, UseDefaultCredentials, SkipCertificateCheck, SkipHttpErrorCheck, SkipHeaderValidation,
      AllowUnencryptedAuthentication, AllowInsecureRedirect, DisableKeepAlive, FollowRelLink, NoProxy, Resume]
    like: curl -X={Method} -H={Headers} --data-raw={Body} --data-raw={Form} -T={InFile} -o={OutFile} {Uri}
    cases: [[Method=get, "curl -H={Headers} -o={OutFile} {Uri}"]]
  - { names: Start-BitsTransfer, positional: [Uri, Destination], values: Source, like: "curl -o={Destination} {Uri} {Source}" }
  - { names: Send-MailMessage, values: [Attachments, SmtpServer], like: "curl -T={Attachments} {SmtpServer}" }

  # Code and programs.
  - { names: [Invoke-Expression, iex], positional: Command, piped: Command, action: evaluate }
  - { names: [Start-Process, saps, start], positional: [Path, ArgumentList], values: [Verb, WorkingDirectory], action: start,
      switches: [Wait, NoNewWindow, nnw, LoadUserProfile, UseNewEnvironment] }
  - { names: [ForEach-Object, foreach, "%"], positional: MemberName, switches: [Process, Begin, End, Parallel], action: each }
  - { names: [Where-Object, where, "?"], action: filter }
  - { names: [Select-Object, select, Sort-Object, sort, Get-Unique, gu, Out-String, Out-Host, oh, Out-Default, Format-Table, ft,
      Format-List, fl, Format-Wide, fw, Format-Custom, "Convert{To,From}-*", Group-Object, group, more], action: pass }
  - { names: [Out-Null, Measure-Object, measure], like: wc }
  - { names: [Write-Output, echo, write, Write-Host, Write-Warning, Write-Error, Write-Information], positional: Object, piped: Object,
      switches: [NoNewline, NoEnumerate], action: print }
  - { names: [Set-Alias, sal, New-Alias, nal], positional: [Name, Value], action: alias }
  - { names: [Set-Variable, set, sv, New-Variable, nv], positional: [Name, Value], action: assign }
  - { names: Invoke-Sqlcmd, positional: Query, like: "sqlcmd -Q={Query}" }

  # The machine.
  - { names: [Stop-Process, spps, kill], positional: Id, values: Name, like: "kill {Id}", cases: [[Name, "pkill {Name}"]] }
  - { names: Stop-Computer, like: shutdown }
  - { names: Restart-Computer, like: reboot }
  - { names: [Stop-Service, spsv], positional: Name, like: "systemctl stop {Name}" }
  - { names: [Format-Volume, Clear-Disk, Initialize-Disk, Remove-Partition], like: mkfs /dev/disk }

  # These change nothing but the shell itself. Their script blocks are followed, as any command's are.
  - names: ["{Get,Test,Measure,Compare,Find,Resolve,Split,Wait,Write,Show,Select}-*", New-Object, New-Guid, New-TimeSpan,
      Start-Sleep, sleep, Set-StrictMode, Import-Module, ipmo, Add-Member, Invoke-Command, icm, Start-Job, sajb, Receive-Job,
      "Remove-{Variable,Module,Job,PSSession,PSDrive,Alias,Event}", "Clear-{Host,Variable,History}", cls, clear, rv, gcm, gm, gps, ps, gv, gp]
    action: nothing
  - { names: ["{Remove,Clear,Uninstall,Unregister,Reset,Disable}-*", rp, cli], action: refuse }

# .NET methods. `{0}` is the object, and `{1}` and the rest are the arguments.
methods:
  - { names: [File::Delete, FileSystem::DeleteFile], like: "rm -- {1}" }
  - { names: [Directory::Delete, FileSystem::DeleteDirectory], like: "rm -r -- {1}" }
  - { names: "File::{ReadAll*,ReadLines,OpenRead,OpenText}", like: "cat -- {1}" }
  - { names: "File::WriteAll*", content: "2", silent: true, like: "tee -- {1}" }
  - { names: "File::AppendAll*", content: "2", silent: true, like: "tee -a -- {1}" }
  - { names: File::Copy, like: "cp -- {1} {2}" }
  - { names: "{File,Directory}::Move", like: "mv -- {1} {2}" }
  - { names: Directory::CreateDirectory, like: "mkdir -p -- {1}" }
  - { names: Convert::FromBase64String, like: base64 -d }
  - { names: [ScriptBlock::Create, "Path::{Combine,Join,GetFullPath}"], action: join }
  - { names: Path::GetTempPath, like: mktemp -d }
  - { names: Process::Start, action: start }
  - { names: ["*::{Exists,Get*,Is*,Parse,TryParse,New,NewGuid,To*,Join,Format,Write*}", "{Math,String,Regex,Path,DateTime,TimeSpan,Uri}::*"],
      action: nothing }
  - { names: .Delete, like: "rm -r -- {0}" }
  - { names: .MoveTo, like: "mv -- {0} {1}" }
  - { names: [.DownloadString, .DownloadData, .GetStringAsync], like: "curl {1}" }
  - { names: .DownloadFile, like: "curl -o={2} {1}" }
  - { names: .UploadFile, like: "curl -T={2} -T={3} {1}" }
  - { names: [.UploadString, .UploadData, .PostAsync], like: "curl --data-raw={2} --data-raw={3} {1}" }
  - { names: [.InvokeScript, .AddScript], action: evaluate }

# In cmd, a parameter is a switch such as `/s`.
cmd:
  - { names: [rd, rmdir], positional: Path, like: "rmdir -- {Path}", cases: [[s, "rm -r -- {Path}"]] }
  - { names: [del, erase], positional: Path, action: erase }
  - { names: copy, positional: [Path, Destination], like: "cp -- {Path} {Destination}" }
  - { names: xcopy, positional: [Path, Destination], external: true, like: "cp -r -- {Path} {Destination}" }
  - { names: robocopy, positional: [Path, Destination, Files], external: true, switches: [mir, purge, move, mov, xd, xf, mt, np, nfl, ndl, njh, njs],
      like: "rsync -a {l?-n} {mir?--delete} {purge?--delete} {move?--remove-source-files} {Path} {Destination}" }
  - { names: move, positional: [Path, Destination], like: "mv -- {Path} {Destination}" }
  - { names: [ren, rename], positional: [Path, NewName], action: rename }
  - { names: [md, mkdir], positional: Path, like: "mkdir -p -- {Path}" }
  - { names: mklink, positional: [Path, Source], like: "ln -s -- {Source} {Path}" }
  - { names: [type, more], positional: Path, like: "cat -- {Path}" }
  - { names: dir, positional: Path, like: "ls {s?-R} -- {Path}" }
  - { names: [findstr, find], positional: [Pattern, Path], like: "grep {s?-r} -e={Pattern} -- {Path}" }
  - { names: [cd, chdir], positional: Path, like: pwd, cases: [[Path, "cd {Path}"]] }
  - { names: pushd, positional: Path, like: "pushd {Path}" }
  - { names: format, positional: Path, external: true, like: mkfs /dev/disk }
  - { names: [ver, vol, cls, title, pause, chcp, where, tasklist, setlocal, endlocal, goto, exit, color, timeout, date, time, shift], action: nothing }
