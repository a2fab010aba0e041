# What known tools do. docs/policy.md explains the keys. A list of argument names means "whichever is there".
Bash: { effect: exec, command: command, folder: workdir, background: run_in_background }
"{PowerShell,powershell}": { effect: exec, command: command, language: powershell, folder: workdir, background: run_in_background }
Read: { effect: read, path: [file_path, path], offset: offset, limit: limit }
"{Edit,MultiEdit}":
  { effect: write, path: [file_path, path], replaces: [old_string, old_str, oldString], text: [new_string, new_str, newString] }
Write: { effect: write, path: [file_path, path], text: [content, file_text] }
Grep: { effect: search, path: path, only: [glob, include, include_pattern], text: pattern }
"{Glob,LS}": { effect: list, path: path, text: pattern }
NotebookEdit: { effect: write, path: notebook_path, replaces: old_source, text: new_source }
apply_patch: { effect: write, patch: [command, patch, input] }
"{WebFetch,WebSearch}": { effect: network, text: [url, query] }
"{Agent,Task,spawn_agent}": { effect: delegate, text: [prompt, message] }
view_image: { effect: read, path: path }
read_many_files: { effect: read, path: [include, paths] }
"{list_mcp_resources,list_mcp_resource_templates,read_mcp_resource}": { effect: read }
"{BashOutput,TaskOutput}": { polls: true }

# The tools of the MCP filesystem server, under whatever name it is run.
"mcp__*__read_{file,text_file,media_file}": { effect: read, path: path, limit: head }
"mcp__*__read_multiple_files": { effect: read, like: "cat -- {paths}" }
"mcp__*__write_file": { effect: write, path: path, text: content }
"mcp__*__edit_file": { effect: write, path: path, replaces: oldText, text: newText }
"mcp__*__move_file": { effect: write, like: "mv -- {source} {destination}" }
"mcp__*__create_directory": { effect: write, like: "mkdir -p -- {path}" }
"mcp__*__{list_directory,list_directory_with_sizes,directory_tree,search_files,get_file_info,list_allowed_directories}":
  { effect: list, path: path, text: pattern }

# These touch only the agent's own bookkeeping.
"{TodoWrite,TodoRead,TaskCreate,TaskUpdate,TaskList,TaskGet,TaskStop,update_plan}": {}
"{EnterPlanMode,ExitPlanMode,AskUserQuestion,Skill,ToolSearch,KillShell}": {}
"{wait_agent,close_agent,send_input,tool_search,list_agent_models,request_user_input}": {}
