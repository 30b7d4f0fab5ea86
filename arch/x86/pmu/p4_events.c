#include "arch/x86/pmu/p4_events.h"

#define SHARED true
#define PER_THREAD false

#define IOQ_MASKS                                                                         \
	"DEFAULT", [5] = "ALL_READ", "ALL_WRITE", "MEM_UC", "MEM_WC", "MEM_WT", "MEM_WP", \
		   "MEM_WB", [13] = "OWN", "OTHER", "PREFETCH"
#define BSQ_MASKS                                                                          \
	"REQ_TYPE0", "REQ_TYPE1", "REQ_LEN0",                                              \
		"REQ_LEN1", [5] = "REQ_IO_TYPE", "REQ_LOCK_TYPE", "REQ_CACHE_TYPE",        \
			    "REQ_SPLIT_TYPE", "REQ_DEM_TYPE", "REQ_ORD_TYPE", "MEM_TYPE0", \
			    "MEM_TYPE1", "MEM_TYPE2"
#define BRANCH_TYPE_MASKS [1] = "CONDITIONAL", "CALL", "RETURN", "INDIRECT"

const struct p4_event p4_events[P4_NR_EVENTS] = {
	{ "TC_DELIVER_MODE", SHARED, { "DD", "DB", "DI", "BD", "BB", "BI", "ID" } },
	{ "BPU_FETCH_REQUEST", PER_THREAD, { "TCMISS" } },
	{ "ITLB_REFERENCE", PER_THREAD, { "HIT", "MISS", "HIT_UK" } },
	{ "MEMORY_CANCEL", PER_THREAD, { [2] = "ST_RB_FULL", "64K_CONF" } },
	{ "MEMORY_COMPLETE", PER_THREAD, { "LSC", "SSC" } },
	{ "LOAD_PORT_REPLAY", PER_THREAD, { [1] = "SPLIT_LD" } },
	{ "STORE_PORT_REPLAY", PER_THREAD, { [1] = "SPLIT_ST" } },
	{ "MOB_LOAD_REPLAY",
	  PER_THREAD,
	  { [1] = "NO_STA", [3] = "NO_STD", "PARTIAL_DATA", "UNALGN_ADDR" } },
	{ "PAGE_WALK_TYPE", SHARED, { "DTMISS", "ITMISS" } },
	{ "BSQ_CACHE_REFERENCE",
	  PER_THREAD,
	  { "RD_2ndL_HITS", "RD_2ndL_HITE", "RD_2ndL_HITM", "RD_3rdL_HITS", "RD_3rdL_HITE",
	    "RD_3rdL_HITM", [8] = "RD_2ndL_MISS", "RD_3rdL_MISS", "WR_2ndL_MISS" } },
	{ "IOQ_ALLOCATION", PER_THREAD, { IOQ_MASKS } },
	{ "IOQ_ACTIVE_ENTRIES", PER_THREAD, { IOQ_MASKS } },
	{ "FSB_DATA_ACTIVITY",
	  SHARED,
	  { "DRDY_DRV", "DRDY_OWN", "DRDY_OTHER", "DBSY_DRV", "DBSY_OWN", "DBSY_OTHER" } },
	{ "BSQ_ALLOCATION", PER_THREAD, { BSQ_MASKS } },
	{ "BSQ_ACTIVE_ENTRIES", PER_THREAD, { BSQ_MASKS } },
	{ "SSE_INPUT_ASSIST", SHARED, { [15] = "ALL" } },
	{ "PACKED_SP_UOP", SHARED, { [15] = "ALL" } },
	{ "PACKED_DP_UOP", SHARED, { [15] = "ALL" } },
	{ "SCALAR_SP_UOP", SHARED, { [15] = "ALL" } },
	{ "SCALAR_DP_UOP", SHARED, { [15] = "ALL" } },
	{ "64BIT_MMX_UOP", SHARED, { [15] = "ALL" } },
	{ "128BIT_MMX_UOP", SHARED, { [15] = "ALL" } },
	{ "X87_FP_UOP", SHARED, { [15] = "ALL" } },
	{ "TC_MISC", PER_THREAD, { [4] = "FLUSH" } },
	{ "GLOBAL_POWER_EVENTS", PER_THREAD, { "RUNNING" } },
	{ "TC_MS_XFER", PER_THREAD, { "CISC" } },
	{ "UOP_QUEUE_WRITES", PER_THREAD, { "FROM_TC_BUILD", "FROM_TC_DELIVER", "FROM_ROM" } },
	{ "RETIRED_MISPRED_BRANCH_TYPE", PER_THREAD, { BRANCH_TYPE_MASKS } },
	{ "RETIRED_BRANCH_TYPE", PER_THREAD, { BRANCH_TYPE_MASKS } },
	{ "RESOURCE_STALL", PER_THREAD, { [5] = "SBFULL" } },
	{ "WC_BUFFER", SHARED, { "WCB_EVICTS", "WCB_FULL_EVICTS" } },
	{ "B2B_CYCLES", PER_THREAD, {} },
	{ "BNR", PER_THREAD, {} },
	{ "SNOOP", PER_THREAD, {} },
	{ "RESPONSE", PER_THREAD, {} },
	{ "FRONT_END_EVENT", PER_THREAD, { "NBOGUS", "BOGUS" } },
	{ "EXECUTION_EVENT",
	  PER_THREAD,
	  { "NBOGUS0", "NBOGUS1", "NBOGUS2", "NBOGUS3", "BOGUS0", "BOGUS1", "BOGUS2", "BOGUS3" } },
	{ "REPLAY_EVENT", PER_THREAD, { "NBOGUS", "BOGUS" } },
	{ "INSTR_RETIRED", PER_THREAD, { "NBOGUSNTAG", "NBOGUSTAG", "BOGUSNTAG", "BOGUSTAG" } },
	{ "UOPS_RETIRED", PER_THREAD, { "NBOGUS", "BOGUS" } },
	{ "UOP_TYPE", PER_THREAD, { [1] = "TAGLOADS", "TAGSTORES" } },
	{ "BRANCH_RETIRED", PER_THREAD, { "MMNP", "MMNM", "MMTP", "MMTM" } },
	{ "MISPRED_BRANCH_RETIRED", PER_THREAD, { "NBOGUS" } },
	{ "X87_ASSIST", PER_THREAD, { "FPSU", "FPSO", "POAO", "POAU", "PREA" } },
	{ "MACHINE_CLEAR", PER_THREAD, { "CLEAR", "MOCLEAR", "SMCLEAR" } },
	{ "INSTR_COMPLETED", PER_THREAD, { "NBOGUS", "BOGUS" } },
};

const char *const p4_metrics[P4_NR_METRICS] = {
	"none",
	"1stl_cache_load_miss_retired",
	"2ndl_cache_load_miss_retired",
	"dtlb_load_miss_retired",
	"dtlb_store_miss_retired",
	"dtlb_all_miss_retired",
	"tagged_mispred_branch",
	"mob_load_replay_retired",
	"split_load_retired",
	"split_store_retired",
};
