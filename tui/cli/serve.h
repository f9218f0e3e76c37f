/* `belay --serve`: the process of a session that outlives its terminal. Only belay starts it. */
#pragma once

int serve_main(void);
