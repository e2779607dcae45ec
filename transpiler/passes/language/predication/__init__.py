"""Predicates divergent code, so that the whole work-group reaches the barriers in each sub-group collective.

A work-item that the original control flow would lead elsewhere follows with a false predicate, and has no
side effects on the way:

    if (get_sub_group_id() == 0) {          bool taken = get_sub_group_id() == 0;
        v = sub_group_reduce_add(v);        { int sum = reduce_add(taken ? v : 0, taken);
        out[0] = v;                           if (taken) { v = sum; }
    }                                         if (taken) { out[0] = v; } }

A loop repeats while any work-item is active in it. A jump clears the predicates of the scopes that it
leaves, and a label sets its block's predicate again.
"""
