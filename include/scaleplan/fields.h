/* The keys and values of scaleplan's records. Every number here is permanent: new ones are only
 * appended. docs/format.md says what each field means. */
#ifndef SCALEPLAN_FIELDS_H
#define SCALEPLAN_FIELDS_H

/* What a record describes. */
typedef enum scaleplan_kind {
    SCALEPLAN_KIND_NONE = 0,
    SCALEPLAN_KIND_PROBLEM = 1,
    SCALEPLAN_KIND_POLICY = 2,
    SCALEPLAN_KIND_CONSOLIDATE = 3,
    SCALEPLAN_KIND_NODE_TYPE = 4,
    SCALEPLAN_KIND_NODE = 5,
    SCALEPLAN_KIND_DEMAND = 6,
    SCALEPLAN_KIND_WORKLOAD = 7,
    SCALEPLAN_KIND_GANG = 8,
    SCALEPLAN_KIND_TAINT = 9,
    SCALEPLAN_KIND_TOLERATION = 10,
    SCALEPLAN_KIND_TERM = 11,
    SCALEPLAN_KIND_CONDITION = 12,
    SCALEPLAN_KIND_PLAN = 13,
    SCALEPLAN_KIND_LAUNCH = 14,
    SCALEPLAN_KIND_TERMINATION = 15,
    SCALEPLAN_KIND_DRAIN = 16,
    SCALEPLAN_KIND_PLACEMENT = 17,
    SCALEPLAN_KIND_DEVICE = 18,
    SCALEPLAN_KIND_MOVE = 19,
    SCALEPLAN_KIND_UNMET = 20,
    SCALEPLAN_KIND_KEPT = 21,
    SCALEPLAN_KIND_COST = 22,
    SCALEPLAN_KIND_REPORT = 23,
    SCALEPLAN_KIND_FINDING = 24,
    SCALEPLAN_KIND_TRACKER = 25,
    SCALEPLAN_KIND_TRACKED_NODE = 26,
    SCALEPLAN_KIND_TRACKED_TYPE = 27,
    SCALEPLAN_KIND_QUOTA = 28,
    SCALEPLAN_KIND_SPREAD = 29,
    SCALEPLAN_KIND_NODE_FILTER = 30,
    SCALEPLAN_KIND_AFFINITY = 31,
    SCALEPLAN_KIND_NOT_DRAINED = 32,
    SCALEPLAN_KIND_PACKING = 33,
    SCALEPLAN_KIND_ADAPTIVE = 34,
    SCALEPLAN_KIND_FORECAST = 35,
    SCALEPLAN_KIND_SPARES = 36,
    SCALEPLAN_KIND_CHOICE = 37,
    SCALEPLAN_KIND_HISTORY = 38,
    SCALEPLAN_KIND_NODE_HISTORY = 39,
    SCALEPLAN_KIND_TYPE_HISTORY = 40,
    SCALEPLAN_KIND_RISE = 41,
    SCALEPLAN_KIND_SPARE_USE = 42
} scaleplan_kind;

/* A key is its name in files, in capitals. Its comment gives its form, and the kinds that have it.
 * scaleplan_form, below, names the calls for each form. */
typedef enum scaleplan_field {
    SCALEPLAN_FIELD_NONE = 0,
    /* INTEGER in problem, plan, tracker */
    SCALEPLAN_FIELD_VERSION = 1,
    /* TEXT in problem, plan */
    SCALEPLAN_FIELD_REVISION = 2,
    /* RECORD of policy in problem */
    SCALEPLAN_FIELD_POLICY = 3,
    /* RECORDS of node type in problem; RECORDS of tracked type in tracker; RECORDS of type history
     * in history */
    SCALEPLAN_FIELD_NODE_TYPES = 4,
    /* RECORDS of node in problem; RECORDS of tracked node in tracker; RECORDS of node history in
     * history */
    SCALEPLAN_FIELD_NODES = 5,
    /* RECORDS of demand in problem; COUNTS in placement, device */
    SCALEPLAN_FIELD_DEMANDS = 6,
    /* RECORDS of gang in problem */
    SCALEPLAN_FIELD_GANGS = 7,
    /* RECORDS of demand in problem */
    SCALEPLAN_FIELD_FLOORS = 8,
    /* TEXTS in problem */
    SCALEPLAN_FIELD_LAUNCH_FAILURES = 9,
    /* NUMBER in policy, node type */
    SCALEPLAN_FIELD_IDLE_TIMEOUT_S = 10,
    /* INTEGER in policy, consolidate, quota */
    SCALEPLAN_FIELD_MAX_NODES = 11,
    /* AMOUNTS in policy, quota */
    SCALEPLAN_FIELD_LIMITS = 12,
    /* NUMBER in policy, quota */
    SCALEPLAN_FIELD_MAX_PRICE = 13,
    /* INTEGER in policy */
    SCALEPLAN_FIELD_MAX_LAUNCH = 14,
    /* INTEGER in policy, quota */
    SCALEPLAN_FIELD_MAX_TERMINATE = 15,
    /* CHOICE in policy */
    SCALEPLAN_FIELD_EFFORT = 16,
    /* CHOICE in policy, forecast */
    SCALEPLAN_FIELD_SCHEDULER = 17,
    /* RECORD of consolidate in policy */
    SCALEPLAN_FIELD_CONSOLIDATE = 18,
    /* TEXTS in policy; RECORDS of device in placement; COUNTS in move */
    SCALEPLAN_FIELD_DEVICES = 19,
    /* NUMBER in policy */
    SCALEPLAN_FIELD_LAUNCH_TIMEOUT_S = 20,
    /* NUMBER in policy */
    SCALEPLAN_FIELD_BACKOFF_S = 21,
    /* NUMBER in consolidate */
    SCALEPLAN_FIELD_MIN_SAVING = 22,
    /* TEXT in node type, tracked type, quota, type history */
    SCALEPLAN_FIELD_NAME = 23,
    /* NUMBER in node type */
    SCALEPLAN_FIELD_PRICE = 24,
    /* AMOUNTS in node type, node, demand, workload */
    SCALEPLAN_FIELD_RESOURCES = 25,
    /* TEXT in node type; TEXTS in demand, workload */
    SCALEPLAN_FIELD_ACCELERATOR_TYPE = 26,
    /* LABELS in node type, node, demand, workload */
    SCALEPLAN_FIELD_LABELS = 27,
    /* RECORDS of taint in node type, node */
    SCALEPLAN_FIELD_TAINTS = 28,
    /* INTEGER in node type */
    SCALEPLAN_FIELD_MIN = 29,
    /* INTEGER in node type */
    SCALEPLAN_FIELD_MAX = 30,
    /* INTEGER in node type */
    SCALEPLAN_FIELD_HOSTS = 31,
    /* AMOUNTS in node type */
    SCALEPLAN_FIELD_REPLICA_RESOURCES = 32,
    /* INTEGER in node type; FLAG in placement */
    SCALEPLAN_FIELD_ORDERED = 33,
    /* INTEGER in node type */
    SCALEPLAN_FIELD_AVAILABLE = 34,
    /* INTEGER in node type, demand, workload, gang */
    SCALEPLAN_FIELD_PRIORITY = 35,
    /* TEXT in node, demand, workload, gang, move, unmet, tracked node, choice, node history */
    SCALEPLAN_FIELD_ID = 36,
    /* TEXT in node, launch, placement, spares, choice */
    SCALEPLAN_FIELD_TYPE = 37,
    /* CHOICE in node */
    SCALEPLAN_FIELD_STATE = 38,
    /* TEXT in node, unmet, finding, undrained node, choice */
    SCALEPLAN_FIELD_MESSAGE = 39,
    /* AMOUNTS in node */
    SCALEPLAN_FIELD_USED = 40,
    /* RECORDS of workload in node */
    SCALEPLAN_FIELD_WORKLOADS = 41,
    /* NUMBER in node */
    SCALEPLAN_FIELD_IDLE_S = 42,
    /* FLAG in node */
    SCALEPLAN_FIELD_HEAD = 43,
    /* FLAG in node */
    SCALEPLAN_FIELD_PROTECTED = 44,
    /* FLAG in node */
    SCALEPLAN_FIELD_OUTDATED = 45,
    /* TEXT in node, placement */
    SCALEPLAN_FIELD_REPLICA = 46,
    /* INTEGER in demand, workload, launch, placement, move, unmet, tracked type, spares, history,
     * type history, rise */
    SCALEPLAN_FIELD_COUNT = 47,
    /* RECORDS of selector term in demand, workload, quota, spread rule, node filter, affinity term
     * */
    SCALEPLAN_FIELD_SELECTOR = 48,
    /* RECORDS of toleration in demand, workload */
    SCALEPLAN_FIELD_TOLERATIONS = 49,
    /* INTEGER in demand, workload */
    SCALEPLAN_FIELD_MAX_PER_NODE = 50,
    /* FLAG in workload */
    SCALEPLAN_FIELD_MOVABLE = 51,
    /* FLAG in workload */
    SCALEPLAN_FIELD_DAEMON = 52,
    /* CHOICE in gang */
    SCALEPLAN_FIELD_STRATEGY = 53,
    /* RECORDS of demand in gang */
    SCALEPLAN_FIELD_BUNDLES = 54,
    /* TEXT in gang */
    SCALEPLAN_FIELD_WITHIN = 55,
    /* TEXTS in gang */
    SCALEPLAN_FIELD_PLACED = 56,
    /* TEXT in taint, toleration, selector condition, spread rule, affinity term */
    SCALEPLAN_FIELD_KEY = 57,
    /* TEXT in taint, toleration */
    SCALEPLAN_FIELD_VALUE = 58,
    /* RECORDS of selector condition in selector term */
    SCALEPLAN_FIELD_CONDITIONS = 59,
    /* CHOICE in selector condition */
    SCALEPLAN_FIELD_OPERATOR = 60,
    /* TEXTS in selector condition */
    SCALEPLAN_FIELD_VALUES = 61,
    /* NUMBER in selector condition */
    SCALEPLAN_FIELD_NUMBER = 62,
    /* RECORDS of launch in plan; NUMBER in cost */
    SCALEPLAN_FIELD_LAUNCH = 63,
    /* RECORDS of termination in plan */
    SCALEPLAN_FIELD_TERMINATE = 64,
    /* RECORDS of launch in plan */
    SCALEPLAN_FIELD_CANCEL = 65,
    /* RECORDS of drain in plan */
    SCALEPLAN_FIELD_DRAIN = 66,
    /* COUNTS in plan */
    SCALEPLAN_FIELD_TARGETS = 67,
    /* RECORDS of placement in plan, packing */
    SCALEPLAN_FIELD_PLACEMENTS = 68,
    /* RECORDS of placement in plan, packing */
    SCALEPLAN_FIELD_FLOOR_PLACEMENTS = 69,
    /* RECORDS of unmet in plan */
    SCALEPLAN_FIELD_UNMET = 70,
    /* RECORDS of kept node in plan */
    SCALEPLAN_FIELD_KEPT = 71,
    /* RECORDS of finding in plan */
    SCALEPLAN_FIELD_WARNINGS = 72,
    /* RECORD of cost in plan */
    SCALEPLAN_FIELD_COST = 73,
    /* NUMBER in plan, spares */
    SCALEPLAN_FIELD_NEXT_CHANGE_S = 74,
    /* FLAG in plan */
    SCALEPLAN_FIELD_STOPPED = 75,
    /* TEXT in plan */
    SCALEPLAN_FIELD_DIGEST = 76,
    /* TEXT in termination, drain, placement, kept node, undrained node, choice */
    SCALEPLAN_FIELD_NODE = 77,
    /* CHOICE in termination, unmet, kept node, undrained node, choice */
    SCALEPLAN_FIELD_REASON = 78,
    /* INTEGER in placement */
    SCALEPLAN_FIELD_REPLICAS = 79,
    /* FLAG in placement */
    SCALEPLAN_FIELD_FIRST_HOST = 80,
    /* RECORDS of move in placement */
    SCALEPLAN_FIELD_MOVED = 81,
    /* TEXT in device */
    SCALEPLAN_FIELD_RESOURCE = 82,
    /* INTEGER in device, move */
    SCALEPLAN_FIELD_INDEX = 83,
    /* TEXT in move */
    SCALEPLAN_FIELD_FROM = 84,
    /* TEXT in unmet, finding */
    SCALEPLAN_FIELD_HINT = 85,
    /* NUMBER in cost, packing */
    SCALEPLAN_FIELD_LOWER_BOUND = 86,
    /* NUMBER in cost */
    SCALEPLAN_FIELD_BEFORE = 87,
    /* NUMBER in cost */
    SCALEPLAN_FIELD_AFTER = 88,
    /* FLAG in cost */
    SCALEPLAN_FIELD_ESTIMATED = 89,
    /* RECORDS of finding in report */
    SCALEPLAN_FIELD_FINDINGS = 90,
    /* TEXT in finding */
    SCALEPLAN_FIELD_CODE = 91,
    /* CHOICE in finding */
    SCALEPLAN_FIELD_SEVERITY = 92,
    /* TEXT in finding */
    SCALEPLAN_FIELD_FILE = 93,
    /* INTEGER in finding */
    SCALEPLAN_FIELD_LINE = 94,
    /* NUMBER in tracker, history, rise */
    SCALEPLAN_FIELD_TIME_S = 95,
    /* NUMBER in tracked node */
    SCALEPLAN_FIELD_IDLE_SINCE_S = 96,
    /* NUMBER in tracked node, node history */
    SCALEPLAN_FIELD_PENDING_SINCE_S = 97,
    /* NUMBER in tracked type */
    SCALEPLAN_FIELD_HELD_UNTIL_S = 98,
    /* NUMBER in policy */
    SCALEPLAN_FIELD_STALE_AFTER_S = 99,
    /* NUMBER in consolidate */
    SCALEPLAN_FIELD_MIN_SAVING_PER_HOUR = 100,
    /* INTEGER in policy */
    SCALEPLAN_FIELD_MIN_PRIORITY = 101,
    /* TEXT in node type */
    SCALEPLAN_FIELD_POOL = 102,
    /* AMOUNTS in node type */
    SCALEPLAN_FIELD_CAPACITY = 103,
    /* RECORDS of quota in problem */
    SCALEPLAN_FIELD_QUOTAS = 104,
    /* TEXTS in quota */
    SCALEPLAN_FIELD_TYPES = 105,
    /* RECORDS of spread rule in demand, workload */
    SCALEPLAN_FIELD_SPREAD = 106,
    /* RECORDS of affinity term in demand, workload */
    SCALEPLAN_FIELD_AFFINITY = 107,
    /* RECORDS of affinity term in demand, workload */
    SCALEPLAN_FIELD_ANTI_AFFINITY = 108,
    /* INTEGER in spread rule */
    SCALEPLAN_FIELD_MAX_SKEW = 109,
    /* INTEGER in spread rule */
    SCALEPLAN_FIELD_MIN_DOMAINS = 110,
    /* RECORD of node filter in spread rule */
    SCALEPLAN_FIELD_AMONG = 111,
    /* FLAG in node filter */
    SCALEPLAN_FIELD_TOLERATED = 112,
    /* FLAG in workload */
    SCALEPLAN_FIELD_TERMINATING = 113,
    /* NUMBER in consolidate */
    SCALEPLAN_FIELD_AFTER_S = 114,
    /* NUMBER in node type */
    SCALEPLAN_FIELD_CONSOLIDATE_AFTER_S = 115,
    /* NUMBER in node */
    SCALEPLAN_FIELD_UNCHANGED_S = 116,
    /* RECORDS of undrained node in plan */
    SCALEPLAN_FIELD_NOT_DRAINED = 117,
    /* NUMBER in workload */
    SCALEPLAN_FIELD_AGE_S = 118,
    /* RECORD of packing in problem, tracker */
    SCALEPLAN_FIELD_LAST_PACKING = 119,
    /* TEXT in packing */
    SCALEPLAN_FIELD_FINGERPRINT = 120,
    /* RECORD of adaptive in policy */
    SCALEPLAN_FIELD_ADAPTIVE = 121,
    /* NUMBER in adaptive */
    SCALEPLAN_FIELD_WAIT_COST = 122,
    /* NUMBER in node type, adaptive, forecast, type history */
    SCALEPLAN_FIELD_BOOT_S = 123,
    /* NUMBER in adaptive */
    SCALEPLAN_FIELD_RESTART_S = 124,
    /* RECORD of forecast in problem */
    SCALEPLAN_FIELD_FORECAST = 125,
    /* NUMBER in forecast, history */
    SCALEPLAN_FIELD_JOB_PRICE = 126,
    /* RECORDS of spares in forecast; RECORDS of use of a spare in type history */
    SCALEPLAN_FIELD_SPARES = 127,
    /* NUMBER in spares, use of a spare */
    SCALEPLAN_FIELD_ARRIVALS = 128,
    /* RECORDS of choice in plan */
    SCALEPLAN_FIELD_CHOICES = 129,
    /* RECORD of history in tracker */
    SCALEPLAN_FIELD_HISTORY = 130,
    /* NUMBER in history, node history */
    SCALEPLAN_FIELD_SINCE_S = 131,
    /* NUMBER in history */
    SCALEPLAN_FIELD_FOLLOWED = 132,
    /* NUMBER in node history */
    SCALEPLAN_FIELD_LOAD = 133,
    /* INTEGER in node history, type history */
    SCALEPLAN_FIELD_WAITING = 134,
    /* RECORDS of rise in type history */
    SCALEPLAN_FIELD_RISES = 135,
    /* NUMBER in forecast */
    SCALEPLAN_FIELD_MOVES_AFTER_S = 136,
    /* NUMBER in history */
    SCALEPLAN_FIELD_WEIGHED_S = 137
} scaleplan_field;

/* What a field holds, with the scaleplan_record_ calls that write and read it. */
typedef enum scaleplan_form {
    SCALEPLAN_FORM_NONE = 0,
    SCALEPLAN_FORM_TEXT = 1,    /* set_text; text */
    SCALEPLAN_FORM_NUMBER = 2,  /* set_number; number */
    SCALEPLAN_FORM_INTEGER = 3, /* set_number; number */
    SCALEPLAN_FORM_FLAG = 4,    /* set_flag; flag */
    SCALEPLAN_FORM_CHOICE = 5,  /* one of the enums below: set_number or set_text; number or text */
    SCALEPLAN_FORM_TEXTS = 6,   /* a list of text: set_text appends; text_at */
    SCALEPLAN_FORM_AMOUNTS = 7, /* resources to quantities: set_amount or set_quantity; amount_at */
    SCALEPLAN_FORM_COUNTS = 8,  /* names to whole numbers: set_amount; key_at and amount_at */
    SCALEPLAN_FORM_LABELS = 9,  /* text to text: set_label; key_at and text_at */
    SCALEPLAN_FORM_RECORD = 10, /* one record: add opens it; at, with index 0 */
    SCALEPLAN_FORM_RECORDS = 11 /* a list of records: add appends; at */
} scaleplan_form;

/* policy.effort */
typedef enum scaleplan_effort {
    SCALEPLAN_EFFORT_FAST = 0,
    SCALEPLAN_EFFORT_BALANCED = 1,
    SCALEPLAN_EFFORT_THOROUGH = 2
} scaleplan_effort;

/* policy.scheduler */
typedef enum scaleplan_scheduler {
    SCALEPLAN_SCHEDULER_FOLLOWS = 0,
    SCALEPLAN_SCHEDULER_BLIND = 1
} scaleplan_scheduler;

/* nodes[].state */
typedef enum scaleplan_state {
    SCALEPLAN_STATE_RUNNING = 0,
    SCALEPLAN_STATE_PENDING = 1,
    SCALEPLAN_STATE_DRAINING = 2,
    SCALEPLAN_STATE_FAILED = 3
} scaleplan_state;

/* gangs[].strategy */
typedef enum scaleplan_strategy {
    SCALEPLAN_STRATEGY_PACK = 0,
    SCALEPLAN_STRATEGY_SPREAD = 1,
    SCALEPLAN_STRATEGY_STRICT_PACK = 2,
    SCALEPLAN_STRATEGY_STRICT_SPREAD = 3
} scaleplan_strategy;

/* The test in a selector's condition. */
typedef enum scaleplan_operator {
    SCALEPLAN_OPERATOR_IN = 0,
    SCALEPLAN_OPERATOR_NOT = 1, /* also holds where the label is absent */
    SCALEPLAN_OPERATOR_EXISTS = 2,
    SCALEPLAN_OPERATOR_ABSENT = 3,
    SCALEPLAN_OPERATOR_GT = 4,
    SCALEPLAN_OPERATOR_LT = 5
} scaleplan_operator;

/* terminate[].reason */
typedef enum scaleplan_terminate_reason {
    SCALEPLAN_TERMINATE_IDLE = 0,
    SCALEPLAN_TERMINATE_OVER_LIMIT = 1,
    SCALEPLAN_TERMINATE_OUTDATED = 2,
    SCALEPLAN_TERMINATE_FAILED = 3
} scaleplan_terminate_reason;

/* unmet[].reason */
typedef enum scaleplan_unmet_reason {
    SCALEPLAN_UNMET_UNKNOWN_RESOURCE = 0,
    SCALEPLAN_UNMET_NO_MATCH = 1,
    SCALEPLAN_UNMET_TOO_LARGE = 2,
    SCALEPLAN_UNMET_UNAVAILABLE = 3,
    SCALEPLAN_UNMET_AT_LIMIT = 4,
    SCALEPLAN_UNMET_DEFERRED = 5
} scaleplan_unmet_reason;

/* kept[].reason */
typedef enum scaleplan_kept_reason {
    SCALEPLAN_KEPT_HEAD = 0,
    SCALEPLAN_KEPT_PROTECTED = 1,
    SCALEPLAN_KEPT_REPLICA = 2,
    SCALEPLAN_KEPT_NEEDED = 3,
    SCALEPLAN_KEPT_MIN = 4,
    SCALEPLAN_KEPT_FLOOR = 5,
    SCALEPLAN_KEPT_NOT_YET = 6,
    SCALEPLAN_KEPT_NO_TIMEOUT = 7,
    SCALEPLAN_KEPT_DEFERRED = 8,
    SCALEPLAN_KEPT_SPARE = 9
} scaleplan_kept_reason;

/* not_drained[].reason */
typedef enum scaleplan_not_drained_reason {
    SCALEPLAN_NOT_DRAINED_PROTECTED = 0,
    SCALEPLAN_NOT_DRAINED_NOT_MOVABLE = 1,
    SCALEPLAN_NOT_DRAINED_TOO_SOON = 2,
    SCALEPLAN_NOT_DRAINED_UNSETTLED = 3,
    SCALEPLAN_NOT_DRAINED_BUDGET = 4,
    SCALEPLAN_NOT_DRAINED_NO_ROOM = 5,
    SCALEPLAN_NOT_DRAINED_NO_SAVING = 6
} scaleplan_not_drained_reason;

/* choices[].reason */
typedef enum scaleplan_choice_reason {
    SCALEPLAN_CHOICE_SPARE = 0,
    SCALEPLAN_CHOICE_DEAR_SLOT = 1,
    SCALEPLAN_CHOICE_MOVE = 2,
    SCALEPLAN_CHOICE_BLIND = 3
} scaleplan_choice_reason;

/* A finding's severity. */
typedef enum scaleplan_severity {
    SCALEPLAN_SEVERITY_ERROR = 0,
    SCALEPLAN_SEVERITY_WARNING = 1
} scaleplan_severity;

#endif
