/* Every number that trades time against quality. None bears on whether a plan is valid or a bound
 * is true; those (margins, array sizes) stand beside their code. After a change, refresh
 * bench/costs.tsv. The letter says how a value was chosen:
 *   T  set when the efforts were tuned for cost and time. The values tried were not recorded.
 *   M  measured: a few values were tried on generated bursts, busy clusters or small problems.
 *   G  a guard, added to keep very large inputs near linear time. Only its order matters.
 *   U  unrecorded: it came with its method, and is not known to have been tuned. */
#ifndef SCALEPLAN_PACK_TUNING_H
#define SCALEPLAN_PACK_TUNING_H

/* clang-format off */
/* ---- pack/ ---- */
#define SP_TICKS_BETWEEN_POLLS  100000   /* U  work between calls of the caller's `stop` */
#define SP_MOST_SEARCHED_SHARES 48       /* U  more shares on one node get best fit only */
#define SP_DEVICE_SEARCH_STEPS  600      /* U  backtracking steps for one node's shares */
#define SP_BATCH_SIZE           768      /* U  items that the greedy scores together */
#define SP_NARROW_BATCH_SIZE    32       /* G  the same, for items with few eligible offers */
#define SP_NARROW_FRACTION      16       /* G  "few" is at most 1 in so many offers */
#define SP_COMMON_BATCH_PAIRS   4000000  /* G  of item and offer, below which they need no batch */
#define SP_GROUPS_TRIED_AGAIN   256      /* U  newest groups that a later batch may top up */
#define SP_KIND_MASKS           32       /* U  kinds of bin whose admitted items a batch caches */
#define SP_DOMINANCE_WINDOW     256      /* U  cheaper offers that each offer is compared with */
#define SP_MOST_PAIRS           20000000 /* G  of item and offer, in one valuing or one bound */
#define SP_MOST_CORRECTION      3        /* T  cap on the factor that a wasteful node gives */
#define SP_LEFT_OVER_CORRECTION 4        /* U  the factor for an item that was not placed */
#define SP_TOP_UP_SHARE         0.1      /* M  launches below this share of all value get it too */
#define SP_CONSTRUCT_BIASES     {0.3F, 0.4F, 0.1F} /* T  sp_style.size_bias, pass by pass */
#define SP_DUAL_BIAS_SCALE      0.25F    /* M  times those, once duals value the items */
#define SP_CORRECTION_RATE      0.5      /* M  how far one pass moves a value to its correction */
#define SP_DUAL_CORRECTION_RATE 0.35     /* M  the same, once duals value the items */

/* ---- bound/ ---- */
#define SP_ASCENT_FEWEST_ROUNDS 20     /* G  dual ascent is skipped if it cannot afford these */
#define SP_ASCENT_ROUNDINGS     7      /* U  dual-feasible functions for each resource */
#define SP_ASCENT_MANY_OFFERS   200    /* T  from so many on, free offers get only one */
#define SP_ASCENT_UNUSED        0.1    /* M  an offer with fewer purchases than this */
#define SP_ASCENT_FULL_EVERY    4      /* M  is priced only in one of so many rounds */
#define SP_MOST_CAPACITY_ROWS   32     /* M  sets of offers tried for rounding, the narrowest first */
#define SP_LEAST_ROUNDING_GAIN  0.002  /* M  of the cost, for such a row to be kept */
#define SP_FIRST_SQUARINGS      3      /* U  items choose offers by price to the power 2^this, */
#define SP_LAST_SQUARINGS       7      /* U  which rises to 2^this in the last round */
#define SP_FIRST_STEP           0.3F   /* M  a multiplier's first relative step */
#define SP_LONGEST_STEP         0.5F   /* T  and its longest */
#define SP_STEP_GROWTH          1.5F   /* T  while a step keeps its direction */
#define SP_STEP_SHRINK          0.5F   /* T  when it turns */
#define SP_ASCENT_TRUST         1.0    /* M  a step moves a price by at most this over the power */
#define SP_MULTIPLIER_FLOOR     1e-4   /* T  share of an offer's cost kept on slack multipliers */
#define SP_MOST_LP_ROWS         720    /* U  a pivot takes the square of this */
#define SP_MISSING_PENALTY      1000.0 /* U  LP cost of a missing copy, in dearest offers */
#define SP_OPTIONAL_PENALTY     20.0   /* U  the same for an optional copy */
#define SP_COLUMNS_PER_BIN      4      /* U  new patterns for each bin in one round of pricing */
#define SP_COLUMNS_KEPT_PER_ROW 4      /* U  patterns carried to the next LP */
#define SP_BACKOFF_BINS         32     /* M  from so many on, bins that gave no column sit out */
#define SP_LONGEST_BACKOFF      15     /* M  for at most so many rounds */
#define SP_SMOOTHING            0.8    /* T  weight of the best duals so far in the next ones */
#define SP_KNAPSACK_DEPTH       32     /* U  copies that best-first branching may fix */
#define SP_SURROGATE_STEPS      200    /* U  pivots in one knapsack's LP */
#define SP_ROUNDING_MOST_NODES  8      /* U  purchases are enumerated below so many dearest nodes */

/* ---- search/ ---- */
#define SP_MOST_RUINED          7      /* T  nodes taken apart for the greedy */
#define SP_MOST_RUINED_FOR_DIVE 18     /* T  and for a dive */
#define SP_FIRST_TOURNAMENT     8      /* T  the first is the most wasteful of up to so many */
#define SP_LATER_TOURNAMENT     3      /* T  and each later one of so many */
#define SP_RELATED_TRIES        6      /* U  draws to find a node that could take a freed item */
#define SP_NODES_TOPPED_UP      48     /* U  nodes that recreating tries before it buys */
#define SP_VALUE_NOISE          0.4    /* T  most relative noise on an item's value */
#define SP_PRICE_NOISE          0.3    /* T  on an offer's weight */
#define SP_ROUNDING_NOISE       0.6    /* T  on a level that a dive rounds */
#define SP_RECREATE_BIASES      {0.05F, 0.3F, 1, 100} /* U  sp_style.size_bias, drawn at random */
#define SP_DUAL_WEIGHT          0.8    /* M  of its dual in an item's value; the rest is its share */
#define SP_LP_DUAL_WEIGHT       0.95   /* U  the same, once `thorough` has solved its LP */
#define SP_QUICK_STRIDE         0.15   /* U  share of the nodes that a quick dive rounds at once */
#define SP_FEW_ITEMS            20     /* T  below this, a fruitless round ends the search */
#define SP_FAR_SHORT            8      /* U  repacking will not place 1 in so many copies more */
#define SP_TIGHT_LIMIT          50     /* U  a limit is tight with 1/this of it left */
#define SP_SLACK_LIMIT_WEIGHT   0.3    /* M  first weight of another limit; a tight one has 1 */
#define SP_SLACK_LIMIT_DECAY    0.8    /* M  its factor in each round that it is not tight */
#define SP_SURROGATE_PRICE      0.2    /* M  weight of the price; less serves 1% more for far more */
#define SP_FIRST_HELD_BACK      0.8    /* M  of the value that the best packing left over */
#define SP_STILL_HELD_BACK      0.95   /* M  after a round in which all the rest was placed */
#define SP_SURROGATE_BIAS       0.3F   /* U  sp_style.size_bias in those rounds */
#define SP_SURROGATE_PATIENCE   200    /* U  fruitless moves in each */
#define SP_CONTENT_GAP          0.06   /* T  `balanced` solves LPs only above this gap */
#define SP_SLIGHT_GAP           0.0075 /* M  and its heuristics stop at this one */
#define SP_MANY_OFFERS          1000   /* G  among more, so does all the rest of it */
#define SP_THOROUGH_ROUNDS      5      /* T  of ruin and recreate, greedy and by dives */
#define SP_ROUNDING_STEPS       {1000, 10000, 500000} /* T  of integer rounding, by effort */
#define SP_ROUNDING_FAST_ITEMS  12     /* T  `fast` enumerates purchases only for fewer items */
#define SP_MOST_EXACT_ROWS      128    /* G  items and bins of a problem that is solved exactly */
#define SP_MOST_EXACT_COPIES    100000 /* G  more would strain its tests of what is whole */
#define SP_MOST_EXACT_DEPTH     200    /* G  of its tree, which is kept on the stack */
#define SP_EXACT_ITEMS          {12, 20, 40} /* M  its items, by effort */
#define SP_EXACT_FEW_ITEMS      12     /* M  with more, listing the patterns is likely to fail, */
#define SP_EXACT_DISCOUNT       8      /* M  so it gets 1/this of its work */

/* The work of each step, all T: {greedy passes' worth, but at most so many ticks, tries}. Tries are
 * passes of a construction, fruitless moves of a search, or rounds of pricing or ascent. */
#define SP_PASS_TICKS(items)    (2e4 + 1500 * (double)(items))
#define SP_FAST_CONSTRUCT       {3,    6e4,   10}
#define SP_FAST_SEARCH          {0.2,  2e7,   200}
#define SP_FAST_SEARCH_FEW      {0.6,  2e7,   200}
#define SP_RESCUE_CONSTRUCT     {24,   2e8,   8}    /* at any effort, if work is left over */
#define SP_RESCUE_SURROGATE     {50,   4e7,   7}    /* M */
#define SP_RESCUE_SEARCH        {10,   2e7,   200}
#define SP_RESCUE_EXACT         {300,  1e7,   20000} /* M  tries are patterns looked at */
#define SP_BALANCED_EXACT       {1000, 3e7,   60000} /* M */
#define SP_THOROUGH_EXACT       {2e4,  5e8,   500000} /* G */
#define SP_BALANCED_ASCENT      {0,    5e7,   60}   /* M */
#define SP_BALANCED_CONSTRUCT   {24,   6e7,   10}   /* M */
#define SP_BALANCED_SEARCH      {1.5,  4e7,   1000} /* M */
#define SP_BALANCED_SEARCH_FEW  {8,    4e7,   1000} /* up to twice SP_FEW_ITEMS */
#define SP_BALANCED_PROOF       {30,   3e7,   1000}
#define SP_QUICK_LP             {200,  1.5e8, 1000}
#define SP_QUICK_DIVE           {200,  1.5e8, 1}
#define SP_SEARCH_AFTER_DIVE    {4,    2e7,   1000}
#define SP_THOROUGH_ASCENT      {0,    2e9,   300}
#define SP_THOROUGH_LP          {2000, 2e9,   1000}
#define SP_THOROUGH_PROOF       {1500, 1e9,   1000}
#define SP_THOROUGH_DIVE        {2000, 2e9,   5}
#define SP_THOROUGH_SEARCH      {100,  2e8,   2000} /* a quarter of the tries for few items */
#define SP_THOROUGH_DIVE_SEARCH {500,  5e8,   200}  /* likewise */

/* Limits of one knapsack, all T: {best-first branches, depth-first steps in each, tolerance}. */
#define SP_QUICK_PRICING        {1,   100, 0.004}
#define SP_CAREFUL_PRICING      {4,   200, 0.001}
#define SP_RECREATE_PRICING     {1,   200, 0.002}
#define SP_QUICK_PROVING        {6,   20,  0.004}
#define SP_CAREFUL_PROVING      {128, 30,  0.001} /* `thorough` runs 1/8, 1 and 8 times the first */

/* ---- model/ ---- */
#define SP_MOST_MATCHES         ((size_t)16 << 20) /* G  pairs of kind and rule whose answer is kept */
#define SP_TIER_WEIGHT          4096     /* M  a type's price counts so much more than a preferred one's */
#define SP_UNEXPIRED_DISCOUNT   1024     /* U  an idle node before its timeout costs 1/this */

/* ---- plan/ ---- */
#define SP_ADMISSION_TICKS      {30000000, 200000000, 3000000000} /* G  for repacking, by effort */
#define SP_SMALL_BURST          20       /* T  nodes launched at once for a blind scheduler */
#define SP_WAVE_SHARE           0.65     /* T  of a burst's price; less takes more rounds */
#define SP_GANG_NODES_TRIED     32       /* G  an offer's newest nodes that a gang tries first */
#define SP_DOMAIN_SEARCH_ITEMS  12       /* M  up to so many, gangs' domains are chosen together */
#define SP_DOMAIN_SEARCH_TICKS  30000000 /* G  for that; `thorough` 10 times */
#define SP_GANG_MOVES           6        /* U  domains tried for a gang; `thorough` 4 times */
#define SP_GANG_MOVE_TICKS      1000000  /* U  for each of those */
#define SP_MOST_GANG_MOVE_TICKS 20000000 /* M  and beyond those, as much as the search took, up to this */
#define SP_MOST_SETTLING_STEPS  24       /* G  before a plan is given though it may not settle */
#define SP_EFFORT_SAVING        0.7      /* U  a higher effort is taken to cost no less than this */
#define SP_MOST_RELEASES        12       /* G  searches without the idle nodes that would go */
#define SP_MOST_HALVINGS        3        /* U  of the set of those nodes, if a search is worse */
#define SP_SEARCH_NOISE         100      /* U  1/this of the cost is no reason to keep one */
#define SP_REPLAY_RATIO         3        /* U  replay where empty nodes cost this times the launches */
#define SP_SPREAD_GANG_TICKS    2000000  /* G  for moving the bundles of SPREAD gangs apart */
#define SP_MOST_REPACKED        32       /* T  more items are not packed anew into fixed launches */
#define SP_PAIRS_BEFORE_INDEX   200000   /* G  of shape and bin, before misfits are looked up */
#define SP_LAST_COPIES_SHARE    10       /* U  `costly-last-copies` is for at most 1/this more copies */
#define SP_LAST_COPIES_EXTRA    0.2      /* U  that add at least this share to the cost, */
#define SP_LAST_COPIES_RATIO    5        /* U  each at so many times the others' mean */
#define SP_WASTEFUL_NODE        2        /* U  times its copies' value, for a node to be left out */
#define SP_PLAIN_BIAS           0.3F     /* U  sp_style.size_bias in the packings for that warning */

/* ---- topology/, and its search in plan/ ---- */
#define SP_REPLAY_CHECKS        20000    /* U  of backtracking, for an order to bind a component in */
#define SP_MOST_FORCED_CELLS    64       /* G  among more, the bound forces no copies into domains */
#define SP_ASSIGNMENT_TRIES     12       /* U  for a component that leaves copies over */
#define SP_ASSIGNMENT_TICKS     2000000  /* G  for those tries */
#define SP_ASSIGNMENT_PASSES    4        /* G  each after the one before has opened a domain */
#define SP_ASSIGNMENT_ROUNDS    3        /* U  of assigning and packing, for each way of giving in */
#define SP_REPAIR_ROUNDS        4        /* U  of dropping and topping up, while the nodes change */
#define SP_REPAIR_TICKS         400000000 /* G  for topping up one packing */
#define SP_REPAIR_LAUNCHES      20000    /* G  and the most nodes that it adds, one by one */
#define SP_INSERTION_TICKS      30000000 /* U  for replays with one more copy of unmet work */
#define SP_REBUILD_GAP          16       /* U  above 1/this of the bound, a repair also starts empty */
#define SP_MOST_RUINED_WHOLE    24       /* U  a move may take all of so many nodes apart */
#define SP_MOST_TRIED_HOSTS     64       /* G  of one new replica, that a repair adds copies to */
#define SP_REARRANGE_TRIES      {40, 400, 4000}  /* T  fruitless moves, by effort */
#define SP_REARRANGE_TICKS      {2000000, 20000000, 500000000} /* U  for all the moves, by effort */

/* ---- consolidate/ ---- */
#define SP_DRAIN_TRIALS         {6, 12, 48} /* U  plans with nodes draining, by effort */
#define SP_DRAIN_ESTIMATES      64       /* U  wasteful nodes whose saving is estimated */
#define SP_MOST_DRAINED_COPIES  10000    /* G  a node with more is not drained */
#define SP_ESTIMATE_STEPS       4000000  /* G  looks at a node or a type, over all estimates */
#define SP_LARGE_TRIAL          16       /* M  with more nodes drained, a trial takes one effort less */
#define SP_REPACK_TRIALS        2        /* U  times as many, to repack many nodes together */
#define SP_REPACK_LEAST_SHARE   0.015    /* M  of their price, that repacking many nodes must save */
#define SP_REPACK_VALUE_PASSES  4        /* U  of sharing each new node's price among its copies */
#define SP_UNDER_USED           0.5      /* U  of a node's resources unused, to be in not_drained */
#define SP_NOT_DRAINED_LISTED   20       /* U  entries at most */

/* ---- adaptive/ and track/; M here means on the traces of docs/adaptive.md ---- */
#define SP_DEMAND_MEMORY_S      3600.0   /* M  over which arrivals are averaged */
#define SP_MOVE_HORIZON_S       14400.0  /* M  over which a move's saving is discounted */
#define SP_MOVE_INTERVAL_S      600.0    /* M  between searches for moves that find none */
#define SP_USUAL_BOOT_S         120.0    /* U  until one is given or seen */
#define SP_USUAL_AGE_S          3600.0   /* U  of a workload that gives none */
#define SP_RECENT_STARTS        16       /* U  over which a scheduler is judged */
#define SP_RECENT_BOOTS         4        /* U  over which a type's boot time is averaged */
#define SP_RECENT_JOBS          10000    /* U  over which the price of a job is averaged */
#define SP_PRICED_DEMANDS       32       /* G  of one round, for that price */
#define SP_MOST_SPARES          256      /* G  of one type */

/* ---- rules/ and explain/ ---- */
#define SP_MATCH_WORDS          2000000  /* G  of bitmaps, before hints look at types alone */
#define SP_TYPES_WEIGHED        50000    /* G  over all hints, before each weighs only */
#define SP_FEW_TYPES            4        /* G  so many */
#define SP_RIVAL_TRIES          200000   /* G  pairs of unmet work and a type it could take */
#define SP_SPARE_ROOM_STEPS     500000   /* G  looks at nodes, for the room that a plan leaves */
#define SP_OBSTACLE_STEPS       2000000  /* G  looks at nodes, for the rules in the way of work */
#define SP_SPELLING_STEPS       4000000  /* G  pairs of letters compared, over all hints */
/* clang-format on */

#endif
