chan c_0=[2] of {short}; chan c_1=[2] of {short}; chan c_2=[2] of {short};
proctype W(chan o; short v) { xs o; o!v; o!100+v; end: false }
proctype Root() { short v,m; byte n,r; xr c_0; xr c_1; xr c_2; 
 do
 :: d_step { n<3 && nempty(c_0); c_0?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<3 && nempty(c_1); c_1?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n<3 && nempty(c_2); c_2?v; m=(v>m->v:m); v=0; n++ }
 :: d_step { n==3 -> assert(m==100*r+3); r++; n=0; m=100*r }
 :: r==2 -> break
 od; end: false }
init { skip; atomic {
  run Root();
  run W(c_0,1);
  run W(c_1,2);
  run W(c_2,3)
} }
