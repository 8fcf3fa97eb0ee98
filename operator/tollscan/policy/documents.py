from tollscan.policy.formats import render_policy as render_policy
