#!/bin/sh
cat >/dev/null
echo "${mapreduce_map_input_file%%/*} ${mapreduce_map_input_file##*/} ${map_input_file##*/} $mapreduce_map_input_start $mapreduce_map_input_length"
echo "$mapreduce_task_ismap $mapreduce_task_partition $mapred_task_partition $mapreduce_job_reduces $mapreduce_job_maps"
echo "$my_own_key|$from_file|$older|$FIRST|$SECOND|$THIRD|$EMPTY|$mapreduce_job_name"
[ "attempt_${mapreduce_job_id#job_}_m_00000${mapreduce_task_partition}_0" = "$mapreduce_task_attempt_id" ] && echo "$mapreduce_task_id" | cut -c1-5
