#include "tui/cli/registry.h"

extern const Subcommand subcommand_workstation, subcommand_demo, subcommand_run,
    subcommand_sessions, subcommand_diff, subcommand_accept, subcommand_reject, subcommand_verify,
    subcommand_undo, subcommand_approve, subcommand_deny, subcommand_show, subcommand_bench,
    subcommand_models, subcommand_trust, subcommand_doctor, subcommand_acp, subcommand_mcp,
    subcommand_attach, subcommand_wait, subcommand_say, subcommand_stop, subcommand_comment,
    subcommand_hosts;
extern const Subcommand subcommand_recall, subcommand_board, subcommand_tries;
extern const SettingSpec mail_settings[], screen_settings[], mcp_settings[], web_settings[],
    model_settings[], sandbox_settings[], notify_settings[], proof_settings[], remote_settings[];

extern const SettingSpec machine_settings[], landing_settings[];

const Subcommand *const subcommands[] = {
    &subcommand_workstation, &subcommand_run,    &subcommand_demo,   &subcommand_board,
    &subcommand_attach,      &subcommand_wait,   &subcommand_say,    &subcommand_stop,
    &subcommand_sessions,    &subcommand_tries,  &subcommand_diff,   &subcommand_comment,
    &subcommand_accept,      &subcommand_reject, &subcommand_verify, &subcommand_undo,
    &subcommand_approve,     &subcommand_deny,   &subcommand_show,   &subcommand_recall,
    &subcommand_bench,       &subcommand_models, &subcommand_trust,  &subcommand_hosts,
    &subcommand_doctor,      &subcommand_acp,    &subcommand_mcp,    NULL,
};

const SettingSpec *const setting_specs[] = {
    agent_settings,     mail_settings,    model_settings,  policy_settings,  sandbox_settings,
    workspace_settings, screen_settings,  mcp_settings,    web_settings,     notify_settings,
    proof_settings,     machine_settings, remote_settings, landing_settings, NULL,
};
