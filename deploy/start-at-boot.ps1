#Requires -RunAsAdministrator
# Registers a task that starts Yibi at boot as LOCAL SERVICE, and starts it now. Run it again after moving the program.
param(
    [string]$Program = "$env:ProgramFiles\Yibi\current\yibi.exe",
    [string]$Data = "$env:ProgramData\Yibi"
)
$ErrorActionPreference = "Stop"
if (-not (Test-Path $Program)) { throw "$Program does not exist. Name yibi.exe with -Program." }

# Accounts by SID, since their names differ between languages: LOCAL SERVICE, SYSTEM, Administrators.
New-Item -ItemType Directory -Force -Path $Data | Out-Null
icacls $Data /inheritance:r /grant:r "*S-1-5-19:(OI)(CI)F" "*S-1-5-18:(OI)(CI)F" "*S-1-5-32-544:(OI)(CI)F" | Out-Null
if ($LASTEXITCODE) { throw "Could not make $Data private." }
# So that `yibi import` in an administrator's prompt uses the same data directory.
[Environment]::SetEnvironmentVariable("YIBI_HOME", $Data, "Machine")

$command = "set `"YIBI_HOME=$Data`" && `"$Program`" serve >> `"$Data\server.log`" 2>&1"
$task = @{
    Action    = New-ScheduledTaskAction -Execute "$env:SystemRoot\System32\cmd.exe" -Argument "/d /s /c `"$command`""
    Principal = New-ScheduledTaskPrincipal -UserId "S-1-5-19" -LogonType ServiceAccount
    Trigger   = New-ScheduledTaskTrigger -AtStartup
    # By default a task runs at low priority and is terminated after three days.
    Settings  = New-ScheduledTaskSettingsSet -Priority 5 -ExecutionTimeLimit ([TimeSpan]::Zero) `
        -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries
}
Register-ScheduledTask -TaskName "Yibi" -Force @task | Out-Null
Start-ScheduledTask -TaskName "Yibi"
