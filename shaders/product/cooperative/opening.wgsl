// What must open a shader that uses cooperative matrices. Their shape is put in place of NxN.

enable f16;
enable wgpu_cooperative_matrix;
// naga wants them in control flow that it can see is the same for a workgroup. It need only be so for a subgroup.
diagnostic(off, derivative_uniformity);

alias Left = coop_matNxN<f16, A>;
alias Right = coop_matNxN<f16, B>;
alias Sum = coop_matNxN<f32, C>;
