/* Each way to write one trace must give the same run, and each mistake must be named. */
#include "runs.h"

#include <locale.h>

#define PROBLEM                                                                                    \
    "{policy: {idle_timeout_s: 100}, node_types: [{name: c, price: 3600, resources: {CPU: 2.5, "   \
    "memory: 4Gi}}, {name: g, price: 36000, accelerator_type: A10G, resources: {CPU: 4, memory: "  \
    "4Gi, GPU: 1}}]}"

/* Job a runs on c from 60 to 1560, and b on g from 150 to 350. */
static void expect_the_run(const char *trace, size_t size) {
    scaleplan_sim *sim = sim_from(PROBLEM, "rename_accelerators=G2=A10G");
    MUST(scaleplan_sim_read_trace(sim, "trace", trace, size, &error));
    MUST(scaleplan_sim_advance(sim, INFINITY, &error));
    cr_expect_float_eq(scaleplan_sim_figure(sim, "cost"), 1660 + 10 * 360, 1e-6, "%s", trace);
    cr_expect_eq(scaleplan_sim_figure(sim, "finished"), 2, "%s", trace);
    cr_expect_eq(scaleplan_sim_figure(sim, "duration_s"), 1660, "%s", trace);
    scaleplan_sim_free(sim);
}

#define CLEAN                                                                                      \
    "id,submit_s,duration_s,CPU,memory,GPU,accelerator_type\na,0,1500,2.5,4Gi,,\nb,90,200,1,1Gi,"  \
    "0.5,A10G\n"

Test(traces, as_people_and_spreadsheets_save_them) {
    const char *const traces[] = {
        CLEAN,
        CLEAN "Total,90,1700,3.5,,0.5,\n,,,\n",
        "\xef\xbb\xbfsubmit_s,duration_s,CPU,GPU\r\n0,1500,2.5,0\r\n90,200,1,0.5\r\n,,,\r\n",
        "submit_s,duration_s,CPU,GPU\r0,1500,2.5\r90,200,1,0.5",
        "Jobs in May\n\n Submit_S ; Duration (s) ; cpu ; gpus\n90;200;1;0,5\n\n0;1.500,0;2,5;\n",
        "sep=;\nsubmit_s;duration_s;CPU;GPU\n0;1500;2.5;\n90;200;1;0.5\n",
        "submit_s\tduration_s\tCPU\tGPU\tnote\n0\t0:25:00\t2500m\t\t\"two\nlines\"\n90\t0:03:"
        "20\t1\t5e-1\t7\n",
        "\"submit_s\",\"duration_s\",\"CPU\",\"GPU\",\n\"0\",\"1,500\",\"2.5\",\"\",\n# a "
        "note\n90,200\xc2\xa0,1,0.5,\n",
        "submit_s,duration_s,CPU,GPU\n0,1500,\"2,500\",\n90,200,1,\"0,5\"\n",
        "submit_s,duration_s,CPU,GPU,name\n0,1500,2.500,,\"1,2\"\n90,200,1,0.5,10.128.100.254\n",
        "submit_s;duration_s;CPU;GPU\n0;1500;2.500;\n90;200;1;0.5\n",
        "```csv\nsubmit_s,duration_s,CPU,GPU\n0,1\u00a0500,2.5,\n90,200,1,0.5\n```\n",
        "job,submit_s,duration_s,num_cpus,RAM [GB],gpu_milli,GPU "
        "type\nä,0,1\u202f500,2.5,4,,\n訓練,90,200,1,1,500,H100 | G2\n",
        "submit_s,duration_s,cpu_milli,memory_gib,GPU\n0,1500,2500,4,\n90,200,1000,1,0.5\n",
        "submit_s,duration_s,CPU,GPU\n2024-02-29T23:59:00Z,1500,2.5,\n2024-03-01 "
        "02:00:30.000+02:00,200,1,0.5\n",
        "submit_s,duration_s,CPU,GPU\n2024-12-31,1500,2.5,\n2024/12/31 0:01:30 UTC,200,1,0.5\n",
        "submit_s,duration_s,CPU,GPU\n1700000000000,1500,2.5,-\n1700000090000,200,1,0.5\n",
        "submit_time,end_time,CPU,GPU\n1700000000000000,1700001500000000,2.5,N/A\n"
        "1700000090000000,1700000290000000,1,0.5\n",
        "submit_ms,Duration (ms),CPU,GPU\n0,1500000,2.5,\n90000,200000,1,0.5\n",
        "submit_min,runtime,CPU,memory,GPU\n0,25 min,2.5 vCPUs,4 GiB,\n1.5,200s,1,1 GB,0.5\n",
        "submit_s,duration_s,CPU,GPU\n3/14/2025 11:59 PM,1500,2.5,\n3/15/2025 12:00:30 "
        "AM,200,1,0.5\n",
        "submit_s,duration_s,CPU,GPU\n31/01/2025 23:59,1500,2.5,\n01/02/2025 00:00:30,200,1,0.5\n",
        "submit_s;duration_s;CPU;GPU\n1.2.2025 23:59;1500;2,5;\n2.2.2025 0:00:30;200;1;0,5\n",
        "| submit_s | duration_s | CPU | GPU |\n|--:|---|---|---|\n| 0 | 0-00:25:00 | 2.5 | |\n"
        "| 90 | 200 | 1 | 0.5 |\n",
        "submit_s,duration_s,CPU,GPU\n1700000000,1500,2.5,\n1700000090,200,1,0.5\n",
        "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_"
        "time,scheduled_time\n"
        "a,2500,4096,0,0,,LS,Running,0,1507,7\nb,1000,1024,1,500,G2|P100,BE,Pending,90,290,\n",
    };
    for (size_t i = 0; i < sizeof traces / sizeof *traces; i++)
        expect_the_run(traces[i], strlen(traces[i]));
}

Test(traces, in_utf_16) {
    char wide[2 * sizeof CLEAN] = "\xff\xfe";
    for (size_t i = 0; i + 1 < sizeof CLEAN; i++)
        wide[2 + 2 * i] = CLEAN[i];
    expect_the_run(wide, sizeof wide);
}

#define POD(name, created, spec, phase, started, finished)                                         \
    "{\"metadata\": {\"name\": \"" name "\", \"creationTimestamp\": \"2025-01-01T" created         \
    "Z\"}, "                                                                                       \
    "\"spec\": {" spec "}, \"status\": {\"phase\": \"" phase                                       \
    "\", \"containerStatuses\": [{\"state\": "                                                     \
    "{\"terminated\": {\"startedAt\": \"2025-01-01T" started                                       \
    "Z\", \"finishedAt\": \"2025-01-01T" finished "Z\"}}}]}}"
#define ASKS(requests) "\"containers\": [{\"resources\": {\"requests\": {" requests "}}}]"

Test(traces, a_list_of_finished_pods) {
    const char *list = "{\"items\": [" POD(
        "b", "10:01:30",
        ASKS("\"nvidia.com/gpu\": 1") ", \"nodeSelector\": {\"kubernetes.io/os\": \"linux\"}, "
                                      "\"tolerations\": [{\"operator\": \"Exists\"}]",
        "Failed", "10:05:00",
        "10:08:20") "," POD("live", "09:00:00", ASKS("\"cpu\": 1"), "Running", "09:00:00",
                            "09:30:00") "," POD("a", "10:00:00", ASKS("\"cpu\": \"2500m\""),
                                                "Succeeded", "10:00:10",
                                                "10:25:10") "], \"kind\": \"List\"}";
    expect_the_run(list, strlen(list));
}

#define WANTS(product)                                                                             \
    "\"affinity\": {\"nodeAffinity\": {\"requiredDuringSchedulingIgnoredDuringExecution\": "       \
    "{\"nodeSelectorTerms\": [{\"matchExpressions\": [{\"key\": \"nvidia.com/gpu.product\", "      \
    "\"operator\": \"In\", \"values\": [\"" product "\"]}]}]}}}"
#define FINISHED(name, spec) POD(name, "10:00:00", spec, "Succeeded", "10:00:00", "10:01:00")

Test(traces, a_pod_keeps_the_accelerator_of_its_affinity) {
    scaleplan_sim *sim =
        replayed(PROBLEM, "",
                 "{\"items\": [" FINISHED("a10g", WANTS("NVIDIA-A10G")) "," FINISHED(
                     "t4", WANTS("Tesla-T4")) "]}");
    EXPECT_FIGURE(sim, "finished", 1);
    expect_written(sim, SCALEPLAN_SIM_JSON,
                   "\"id\": \"t4\", \"count\": 1, \"reason\": \"no_match\"");
    scaleplan_sim_free(sim);
}

#define TOLERATES(effect)                                                                          \
    "\"tolerations\": [{\"operator\": \"Exists\", \"effect\": \"" effect "\"}]"

Test(traces, a_toleration_holds_for_its_own_effect) {
    scaleplan_sim *sim = replayed(
        "node_types: [{name: t, resources: {CPU: 4}, taints: [{key: dedicated}]}]", "",
        "{\"items\": [" FINISHED("right", ASKS("\"cpu\": 1") ", " TOLERATES("NoSchedule")) "," FINISHED(
            "other", ASKS("\"cpu\": 2") ", " TOLERATES(
                         "NoExecute")) "," FINISHED("soft",
                                                    ASKS("\"cpu\": 3") ", " TOLERATES(
                                                        "PreferNoSchedule")) "]}");
    EXPECT_FIGURE(sim, "finished", 1);
    expect_written(sim, SCALEPLAN_SIM_JSON,
                   "\"id\": \"other\", \"count\": 1, \"reason\": \"no_match\"");
    scaleplan_sim_free(sim);
}

Test(traces, storage_counts_only_if_a_type_lists_it) {
    const char *list = "{\"items\": [" FINISHED("a", ASKS("\"ephemeral-storage\": \"2Gi\"")) "]}";
    scaleplan_sim *sim = replayed(PROBLEM, "", list);
    EXPECT_FIGURE(sim, "finished", 1);
    expect_written(sim, SCALEPLAN_SIM_TEXT, "requests for ephemeral-storage");
    scaleplan_sim_free(sim);
    sim = replayed("node_types: [{name: c, resources: {ephemeral-storage: 1Gi}}]", "", list);
    EXPECT_FIGURE(sim, "finished", 0);
    scaleplan_sim_free(sim);
}

Test(traces, mistakes_are_named_with_their_line) {
    const char *const cases[][2] = {
        {"", "no row names the columns submit_s and duration_s"},
        {"submit_s,CPU\n0,1", "no row names the columns"},
        {"submit_s,duration_s,CPU\n0,1,1\n\n0,1,lots", "trace:4: CPU: 'lots' is not a number"},
        {"submit_s,duration_s,CPU\n0,1,-1", "trace:2: CPU: '-1' is negative"},
        {"submit_s,duration_s,GPU\n0,1,1.5", "trace:2: resources.GPU: "},
        {"submit_s,duration_s\n0,5m", "trace:2: duration_s: '5m' is not a duration"},
        {"submit_s,duration_s\n0,", "trace:2: duration_s: '' is not a duration"},
        {"submit_s,duration_s\n0,1e13", "trace:2: duration_s: "},
        {"submit_s,duration_s\n01/02/2024 10:00,1",
         "trace:2: submit_s: '01/02/2024 10:00' is not a time"},
        {"submit_s,duration_s\n13/1/2024,1\n1/13/2024,1", "the day or the month first"},
        {"submit_s,duration\n0,15", "duration: '15' has no unit"},
        {"submit,duration_s\n30,15", "submit: '30' has no unit"},
        {"when,took,CPU\n0,1,1", "Its headings are 'when', 'took', 'CPU'. Say which"},
        {"submit_s,duration_s\n2023-02-29,1", "is not a time"},
        {"submit_s,duration_s\n5m,1", "is not a time"},
        {"submit_s,duration_s\n5,1\n2024-01-01,1",
         "trace:3: submit_s: '2024-01-01' is unlike the rows above"},
        {"submit_s\tduration_s\n0\t1,500", "may have decimals or thousands"},
        {"submit_s;duration_s;CPU\n0;1.500;0,5", "may have decimals or thousands"},
        {"submit_s;duration_s\n0;1.500", "may have decimals or thousands"},
        {"submit_s;duration_s;CPU\n0;1,500;0.5", "may have decimals or thousands"},
        {"submit_s,duration_s\n45730.39,60\n45731.5,60",
         "trace:1: submit_s: these look like a spreadsheet's day numbers"},
        {"submit_s,duration_s,memory\n0,1,16", "trace:2: memory: '16' would be that many bytes"},
        {"submit_s,duration_s,count,strategy\n0,1,4,STRICT_SPREAD",
         "'STRICT_SPREAD' is for a gang"},
        {"submit_s,duration_s\n0,-1", "trace:2: duration_s: it is negative"},
        {"submit_s,duration_s,CPU\n0,1,0,5", "trace:2: this row has 4 cells, and the header 3"},
        {"submit_s,duration_s,CPU,cpu\n", "two columns are named 'cpu'"},
        {"submit_s,duration_s,CPU,vcpu\n", "two columns give CPU"},
        {"submit_s,duration_s,id\n0,1,\"open\n", "trace:2: a quote is out of place"},
        {"submit_s,duration_s,acelerator_type\n0,1,T4", "Did you mean accelerator_type?"},
        {"submit_s,duration_s,count\n0,1,1.5", "count: '1.5' will not do"},
        {"submit_s,duration_s,count\n0,1,900000000", "at most 10000000 copies"},
        {"submit_s,duration_s,movable\n0,1,maybe", "Give true or false"},
        {"submit_s,duration_s,memory_mib\n0,1,4Gi", "has a unit, and so has the heading"},
        {"submit_s,duration_s,gang,strategy\n0,1,g,TIGHT", "trace:2: "},
        {"{\"kind\": \"List\", \"items\": []}", "no Pod that ran and finished"},
        {"{\"items\": [" POD("a", "noon", "", "Failed", "10:00:00", "10:00:01") "]}",
         "creationTimestamp"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        scaleplan_sim *sim = sim_from(PROBLEM, "");
        scaleplan_error *error = NULL;
        cr_expect_neq(
            scaleplan_sim_read_trace(sim, "trace", cases[i][0], strlen(cases[i][0]), &error),
            SCALEPLAN_OK, "%s", cases[i][0]);
        cr_expect(error && strstr(scaleplan_error_message(error), cases[i][1]), "%s gave %s",
                  cases[i][0], error ? scaleplan_error_message(error) : "no error");
        scaleplan_error_free(error);
        scaleplan_sim_free(sim);
    }
}

Test(traces, a_device_that_nothing_offers_is_explained) {
    scaleplan_sim *sim = replayed(PROBLEM, "", "submit_s,duration_s,TPU\n0,1,4");
    expect_written(sim, SCALEPLAN_SIM_JSON, "unknown_resource");
    scaleplan_sim_free(sim);
}

Test(traces, an_accelerator_counts_under_any_of_its_headings) {
    scaleplan_sim *sim = replayed(PROBLEM, "", "submit_s,duration_s,GPU,gpu_model\n0,1,1,H100");
    EXPECT_FIGURE(sim, "finished", 0);
    scaleplan_sim_free(sim);
}

Test(traces, ignored_columns_are_named) {
    scaleplan_sim *sim = replayed(PROBLEM, "", "submit_s,duration_s,disk,team\n0,1,16 GB,search");
    expect_written(sim, SCALEPLAN_SIM_TEXT, "Ignored in the trace: column disk, column team.\n");
    scaleplan_sim_free(sim);
}

Test(traces, common_columns_are_no_misspellings) {
    scaleplan_sim *sim = replayed(PROBLEM, "", "submit_s,duration_s,state,account\n0,1,done,7");
    EXPECT_FIGURE(sim, "finished", 1);
    scaleplan_sim_free(sim);
}

Test(traces, names_stay_text) {
    scaleplan_sim *sim =
        replayed(PROBLEM, "name=<b>", "id,submit_s,duration_s,CPU\n\"<i>\"\"\x1b[2J\",0,1,99");
    expect_written(sim, SCALEPLAN_SIM_HTML, "&lt;i&gt;&quot;");
    expect_written(sim, SCALEPLAN_SIM_HTML, "<h2>&lt;b&gt;</h2>");
    expect_written(sim, SCALEPLAN_SIM_TEXT, "\\x1b[2J");
    expect_written(sim, SCALEPLAN_SIM_JSON, "\\\"\\u001b[2J");
    scaleplan_sim_free(sim);
}

static scaleplan_sim *replayed_on_a_price_list(void) {
    const char *prices = "name;vcpu;memory_gib;gpus;gpu_model;price\ng;4,5;7,5;1;A10G;1,25\n";
    scaleplan_loader *loader = scaleplan_loader_new();
    scaleplan_problem *problem = NULL;
    scaleplan_sim *sim = NULL;
    MUST(scaleplan_loader_add_bytes(loader, "prices", prices, strlen(prices), &error));
    MUST(scaleplan_loader_finish(loader, &problem, &error));
    MUST(scaleplan_sim_new(problem, &sim, &error));
    MUST(scaleplan_sim_set(sim, "boot_s", "0.5", &error));
    add_trace(sim, CLEAN);
    MUST(scaleplan_sim_advance(sim, INFINITY, &error));
    scaleplan_problem_free(problem);
    scaleplan_loader_free(loader);
    return sim;
}

Test(traces, a_decimal_comma_locale_changes_nothing) {
    if (!setlocale(LC_ALL, "de_DE"))
        cr_skip_test("there is no German locale here");
    scaleplan_sim *sim = replayed_on_a_price_list();
    EXPECT_FIGURE(sim, "cost", 1.25 * 1510 / 3600);
    char *page = written(sim, SCALEPLAN_SIM_HTML), *json = written(sim, SCALEPLAN_SIM_JSON);
    setlocale(LC_ALL, "C");
    expect_written(sim, SCALEPLAN_SIM_HTML, page);
    expect_written(sim, SCALEPLAN_SIM_JSON, json);
    scaleplan_sim_free(sim);
    scaleplan_text_free(page);
    scaleplan_text_free(json);
}
